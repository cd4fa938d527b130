// The skill editor. When someone else has saved first, it shows what saving again would change in their text.

import { complain, find, fragment, Problem } from "./api.js";

const editor = document.querySelector("#editor");

/** @param {HTMLFormElement} form */
async function showConflict(form) {
  const text = find("textarea", HTMLTextAreaElement, form).value;
  const conflict = find("[data-base]", HTMLElement, await fragment(`/ui/skills/${form.dataset.skill}/conflict${location.search}`, { text }));
  find("[name=base]", HTMLInputElement, form).value = conflict.dataset.base ?? "";
  find("#conflict", HTMLElement).replaceChildren(conflict);
  find("#save", HTMLElement).textContent = "Save over it";
  conflict.scrollIntoView({ block: "nearest" });
}

if (editor instanceof HTMLFormElement) {
  editor.addEventListener("failed", (event) => {
    if (event instanceof CustomEvent && event.detail instanceof Problem && event.detail.status === 409) {
      event.preventDefault();
      showConflict(editor).catch(complain);
    }
  });
  editor.addEventListener("keydown", (event) => {
    if (event.key === "s" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      editor.requestSubmit();
    }
  });
}
