// The voice page: the orb and its controls, the transcript, and the tasks.

import { api, complain, find, fragment, go, onClick, standing, wordsOf } from "./api.js";
import { Call } from "./call.js";
import { listen } from "./events.js";
import { submit } from "./forms.js";
import { chosenText, sync } from "./scratchpad.js";

const session = find("#voice", HTMLElement).dataset.session ?? "";
const query = new URLSearchParams({ session });
const orb = find("#orb", HTMLElement);
const lines = find("#lines", HTMLElement);
const tasks = find("#tasks", HTMLElement);
const box = find("#message", HTMLTextAreaElement);
const composer = find("#composer", HTMLFormElement);
const still = matchMedia("(prefers-reduced-motion: reduce)");

/** @type {Call | undefined} */
let call;
/** The lines of this connection, by id. @type {Map<number | undefined, HTMLElement>} */
const shown = new Map();

/** @returns {[state: string, label: string]} */
function state() {
  const working = tasks.querySelector("[data-open]") !== null;
  if (call?.talking) return ["talking", call.muted ? "Talking. You are muted" : "Talking"];
  if (call && !call.connected) return ["idle", call.resuming ? "Reconnecting…" : "Connecting…"];
  if (call?.muted) return ["muted", "Muted"];
  if (tasks.querySelector(".question")) return ["working", "Waiting for your approval"];
  if (working) return ["working", call ? "Working, and listening" : "Working"];
  return call ? ["listening", "Listening"] : ["idle", "Idle"];
}

function showState() {
  const [[name, words], label, focused] = [state(), find("#state", HTMLElement), document.activeElement];
  orb.dataset.state = name;
  if (label.textContent !== words) label.textContent = words; // or a screen reader would repeat it
  for (const button of find(".controls", HTMLElement).querySelectorAll("button")) button.hidden = (button.id === "start") === Boolean(call);
  find("#mute", HTMLElement).ariaPressed = String(call?.muted ?? false);
  if (focused instanceof HTMLElement && focused.hidden) find(call ? "#mute" : "#start", HTMLElement).focus();
}

/** Moves the orb with the sound, for as long as a call lasts. @param {Call} own */
function animate(own, level = 0) {
  const loudness = call === own && !still.matches ? Math.max(own.level(), 0.9 * level) : 0;
  orb.style.setProperty("--level", loudness.toFixed(2));
  if (call === own) requestAnimationFrame(() => animate(own, loudness));
}

/** @param {string} text */
function showTrouble(text) {
  Object.assign(find("#trouble", HTMLElement), { hidden: !text, textContent: text.charAt(0).toUpperCase() + text.slice(1) });
}

/** Whether the transcript keeps to its end, as it does until the owner scrolls back. */
let following = true;

function follow() {
  if (following) lines.scrollTop = lines.scrollHeight;
}

/** @param {import("./call.js").Update} update */
function showLine({ id, owner, text = "" }) {
  const line = shown.get(id) ?? lines.appendChild(Object.assign(document.createElement("p"), { className: !id ? "note" : owner ? "bubble" : "spoken" }));
  if (id) shown.set(id, line);
  line.textContent = text;
  follow();
}

/** Each card as the server sent it. @type {WeakMap<Element, string>} */
const sent = new WeakMap();
let drawings = 0;

/** Leaves the cards that have not changed in place, with their focus. */
async function drawTasks() {
  const mine = ++drawings;
  const fresh = [...(await fragment(`/ui/voice/tasks?${query}`)).children];
  if (mine !== drawings) return;
  for (const card of fresh) sent.set(card, card.outerHTML);
  const cards = fresh.map((card) => [...tasks.children].find((old) => sent.get(old) === sent.get(card)) ?? card);
  for (const old of [...tasks.children]) if (!cards.includes(old)) old.remove();
  cards.forEach((card, i) => {
    if (card.isConnected) return;
    tasks.insertBefore(card, tasks.children[i] ?? null);
    if (tasks.scrollHeight > tasks.clientHeight) card.querySelector(".question")?.scrollIntoView({ block: "nearest" });
  });
  if (tasks.querySelector(".question")) standing("question", ""); // it may have pointed elsewhere before the card was here
  showState();
}

/** @param {import("./call.js").Update} update */
function take(update) {
  if (update.type === "line" || update.type === "notice") showLine(update);
  if (update.type === "tasks") drawTasks().catch(complain);
  if (update.type === "scratchpad" || update.type === "connected") sync();
  if (update.type === "dropped" || update.type === "ended") shown.clear();
  if (update.type === "ended") {
    call = undefined;
    showTrouble(update.text ?? "");
  }
  showState();
}

/** Lets a reload go on with this conversation. */
const keepAddress = () => history.replaceState(null, "", `/ui/voice?${query}`);

onClick("#start", async () => {
  const own = new Call(session, (update) => call === own && take(update));
  call = own;
  keepAddress();
  showTrouble("");
  showState();
  await own.start().then(() => animate(own), (error) => own.end(wordsOf(error)));
});
onClick("#mute", () => call?.mute(!call.muted));
onClick("#hush", () => call?.send({ type: "interrupt" }));
onClick("#end", () => call?.end());
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) call?.send({ type: "interrupt" });
});

// In a call the voice answers. Without one, the message goes on as a chat.
composer.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(composer, async () => {
    if (!box.value.trim()) return;
    if (call && !call.connected) throw new Error("The call is not connected. Send it again in a moment.");
    if (call) call.send({ type: "message", text: box.value });
    else await api("POST", "/api/v1/messages", { message: box.value, session, attended: true });
    box.value = "";
    if (!call) go(`/ui/chat?${query}`);
  });
});
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});

const sender = find("#pad-send", HTMLFormElement);
sender.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(sender, async () => {
    if (!chosenText().trim()) throw new Error("There is nothing to send.");
    await api("POST", "/api/v1/voice/tasks", { session, text: chosenText() });
    keepAddress();
    await drawTasks();
  });
});

listen((event) => {
  // An event may be of a task that has no card yet.
  if (event.kind !== "delta") drawTasks().catch(() => {}); // reconnecting draws them
});

lines.addEventListener("scroll", () => {
  following = lines.scrollHeight - lines.scrollTop - lines.clientHeight < 80;
});
new ResizeObserver(follow).observe(lines); // a phone turns, or its keyboard opens
showState();
