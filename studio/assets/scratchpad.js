// The scratchpad. It is saved as it is typed, and others' edits are merged in around the caret.

import { api, find, fragment, onClick, Problem, request, toast, wordsOf } from "./api.js";
import { confirmed, submit } from "./forms.js";
import { merge } from "./merge.js";

const path = "/api/v1/scratchpad";
const pad = find("#pad", HTMLTextAreaElement);
const shown = find("#shown", HTMLElement);
const kept = find("#kept", HTMLElement);
const file = find("#pad-file", HTMLFormElement);

/** What the server had when it was last asked. */
let base = { text: "", version: "" };
let [composing, timer, syncing] = [false, 0, Promise.resolve()];

/** Takes in the server's text, of which from is the last form that the box shares. @param {string} from @param {Record<string, string>} now */
function adopt(from, { text = "", version = "" }) {
  const [splice, { selectionStart, selectionEnd, scrollTop }] = [merge(from, pad.value, text), pad];
  const moved = (/** @type {number} */ at) => (at <= splice.from ? at : Math.max(at, splice.to) + splice.text.length - (splice.to - splice.from));
  base = { text, version };
  if (splice.from === splice.to && !splice.text) return;
  pad.setRangeText(splice.text, splice.from, splice.to);
  pad.setSelectionRange(moved(selectionStart), moved(selectionEnd));
  pad.scrollTop = scrollTop;
}

async function exchange() {
  do {
    const now = await api("GET", path);
    if (composing) return; // a change would break the word that an input method is making
    adopt(base.text, now);
    pad.disabled = false;
    const text = pad.value;
    try {
      if (text !== base.text) adopt(text, await api("PUT", path, { text, version: base.version }));
    } catch (error) {
      if (!(error instanceof Problem) || error.status !== 409) throw error;
    }
  } while (pad.value !== base.text);
  if (!shown.hidden) shown.replaceChildren(await fragment("/ui/voice/preview"));
}

/** Makes the box and the server agree, one exchange at a time. */
export function sync() {
  clearTimeout(timer);
  syncing = syncing.then(exchange).then(
    () => void Object.assign(kept, { textContent: "", className: "grow" }),
    (error) => {
      Object.assign(kept, { textContent: `Not saved. ${wordsOf(error)}`, className: "grow complaint" });
      timer = setTimeout(sync, 5000);
    },
  );
  return syncing;
}

const selection = () => (pad.hidden ? "" : pad.value.slice(pad.selectionStart, pad.selectionEnd));

/** The selected part, or else the whole. */
export const chosenText = () => selection() || pad.value;

pad.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(sync, 250);
});
pad.addEventListener("compositionstart", () => {
  composing = true;
});
pad.addEventListener("compositionend", () => {
  composing = false;
  sync();
});
for (const type of ["selectionchange", "select", "input", "click"]) {
  document.addEventListener(type, () => {
    const [button, words] = [find("#pad-send button", HTMLElement), selection() ? "Send the selection as a task" : "Send as a task"];
    if (button.textContent !== words) button.textContent = words;
  });
}
window.addEventListener("focus", sync); // the file may have been edited by hand
window.addEventListener("beforeunload", (event) => {
  if (pad.value !== base.text) event.preventDefault();
});

onClick("#preview", (button) => {
  [pad.hidden, shown.hidden] = [shown.hidden, pad.hidden];
  button.ariaPressed = String(pad.hidden);
  return sync();
});

/** @param {string} name */
async function load(name) {
  const { text = "" } = await api("GET", `${path}?${new URLSearchParams({ path: name })}`);
  if (pad.value.trim() && pad.value !== text && !(await confirmed(`Replace the scratchpad's text with that of ${name}?`, "Replace"))) return;
  pad.value = text;
  await sync();
}

/** @param {string} name */
async function save(name) {
  const query = new URLSearchParams({ path: name });
  try {
    await request("POST", `/api/v1/files/content?${query}`, new Blob([pad.value]));
  } catch (error) {
    if (!(error instanceof Problem) || error.status !== 409) throw error;
    if (!(await confirmed(`${name} is in the workspace already. Replace it?`, "Replace"))) return;
    await request("PUT", `/api/v1/files/content?${query}`, new Blob([pad.value]));
  }
  toast(`Saved as ${name}.`);
}

file.addEventListener("submit", (event) => {
  event.preventDefault();
  const act = event.submitter?.getAttribute("value") === "load" ? load : save;
  submit(file, () => act(find("input", HTMLInputElement, file).value.trim()));
});

sync();
