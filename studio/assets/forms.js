// A form with data-api="METHOD /path" is sent to the API as JSON.
//   data-confirm  a question to ask first
//   data-then     the page to go to, "stay", or "status" to redraw the frame; without it the page reloads
//   data-done     what to say there
//   data-guard    ask before leaving unsaved text
// A {name} in the path is taken from the fields, and one in data-then from the answer.
// The form then gets a "done" event with the answer, or a "failed" event, which a listener may cancel.

import { api, complain, find, go, wordsOf } from "./api.js";

/** @type {Set<HTMLFormElement>} */
const unsaved = new Set();

/** @param {HTMLFormElement} form @param {HTMLElement | null} submitter */
function fieldsOf(form, submitter) {
  /** @type {Record<string, unknown>} */
  const fields = Object.fromEntries([...new FormData(form, submitter)].filter(([, value]) => value !== ""));
  for (const input of form.querySelectorAll("input")) {
    if (input.type === "checkbox") fields[input.name] = input.checked;
    if ("number" in input.dataset) fields[input.name] = Number(input.value);
  }
  return fields;
}

/** Moves values into the places of an address. @param {string} address @param {Record<string, unknown>} values */
function fill(address, values) {
  return address.replace(/\{(\w+)\}/g, (_, name) => {
    const value = encodeURIComponent(String(values[name]));
    delete values[name];
    return value;
  });
}

/** @param {string} question @param {string} verb @returns {Promise<boolean>} */
export function confirmed(question, verb) {
  const dialog = find("#confirm", HTMLDialogElement);
  find("p", HTMLElement, dialog).textContent = question;
  find("[value=yes]", HTMLElement, dialog).textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/**
 * Does a form's work once at a time, and shows a failure beside what was typed.
 * @param {HTMLFormElement} form
 * @param {() => Promise<void>} work
 */
export async function submit(form, work) {
  if (form.getAttribute("aria-busy")) return;
  form.setAttribute("aria-busy", "true");
  form.querySelector(":scope > .problem")?.remove();
  try {
    await work();
  } catch (error) {
    if (!form.dispatchEvent(new CustomEvent("failed", { detail: error, cancelable: true }))) return;
    if (!form.querySelector("textarea, input:not([type=hidden], [hidden])")) return complain(error);
    const note = Object.assign(document.createElement("p"), { className: "note bad problem verbatim", role: "alert", textContent: wordsOf(error) });
    if (!form.matches(".stack")) note.classList.add("whole");
    form.append(note);
    note.scrollIntoView({ block: "nearest" });
  } finally {
    form.removeAttribute("aria-busy");
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.api) return;
  event.preventDefault();
  const { then, done } = form.dataset;
  const leaves = then !== "stay" && then !== "status";
  const drops = leaves && [...unsaved].some((other) => other !== form);
  const confirm = form.dataset.confirm ?? (drops && "Your edit is not saved, and will be left out. Go on without it?");
  const [method = "", path = ""] = form.dataset.api.split(" ");
  const fields = fieldsOf(form, event.submitter);
  if (confirm && !(await confirmed(confirm, event.submitter?.textContent ?? "Yes"))) return;
  await submit(form, async () => {
    const answer = await api(method, fill(path, fields), fields);
    if (leaves) unsaved.clear();
    form.dispatchEvent(new CustomEvent("done", { detail: answer, bubbles: true }));
    if (leaves) go(then && fill(then, answer), done);
  });
});

document.addEventListener("input", (event) => {
  const form = event.target instanceof Element && event.target.closest("form[data-guard]");
  if (form instanceof HTMLFormElement) unsaved.add(form);
});

window.addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0) event.preventDefault();
});
