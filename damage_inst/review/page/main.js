// Starts the page, and connects its keys, its buttons and its header.

import { chooseClass } from "./commands.js";
import { COMMANDS, describe, redraw, run } from "./controls.js";
import { isReviewed, next, prepareNext, restart, waitingIn } from "./queue.js";
import { inTurn, onChange, session, start } from "./session.js";
import { viewer } from "./stage.js";
import "./toolbar.js";

const BY_KEY = new Map(Object.entries(COMMANDS).map(([name, { key }]) => [key, name])).set("Ctrl+Shift+z", "redo");

function keyOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // AltGr, which many keyboards need for brackets, arrives as Ctrl with Alt.
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey);
  if (isShortcut) return `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}`;
  return event.altKey && !/[[\]]/.test(key) ? null : key;
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (!session.photo || event.defaultPrevented || target.closest("dialog") || !$("stopped").hidden) return;
  const key = keyOf(event);
  const isControls = target.matches("select, [type=range]") ? key !== "Escape" : [" ", "Enter"].includes(key);
  if (isControls && target.matches("button, input, select")) return;
  const cls = /^[1-9]$/.test(key) && session.classes[key - 1];
  if (!cls && !BY_KEY.has(key)) {
    viewer.handleKey(event);
    return;
  }
  event.preventDefault();
  if (event.repeat) return; // a key that is held down must not decide on findings that nobody has seen
  if (cls) inTurn(() => chooseClass(cls.name));
  else run(BY_KEY.get(key));
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button || button.closest("dialog") || !session.photo) return;
  // After a click or a choice of tool, Enter and Space should act on the photo.
  if (event.detail || button.closest("#tools")) $("stage").focus();
  if (button.dataset.command) run(button.dataset.command);
}, { capture: true });

// A list that was chosen from with a pointer would otherwise keep the keys.
let byPointer = false;
document.addEventListener("pointerdown", () => (byPointer = true));
document.addEventListener("keydown", () => (byPointer = false));
document.addEventListener("change", ({ target }) => byPointer && !target.closest("dialog") && $("stage").focus());

$("order").onchange = () => {
  session.order = $("order").value;
  inTurn(restart);
};

function drawProgress() {
  const summaries = [...session.summaries.values()];
  const reviewed = summaries.filter(isReviewed).length;
  const waiting = summaries.reduce((sum, each) => sum + waitingIn(each).length, 0);
  const decided = summaries.reduce((sum, each) => sum + each.decided, 0);
  const count = (number) => number.toLocaleString("en");
  document.querySelector("progress").value = (decided + reviewed) / (decided + waiting + session.photos.size);
  $("progress-words").textContent =
    summaries.length < session.photos.size
      ? `Reading the survey: ${count(summaries.length)} of ${count(session.photos.size)} photos`
      : `${count(waiting)} to decide · ${count(reviewed)} of ${count(session.photos.size)} photos reviewed`;
}

onChange(() => {
  const { name, place } = session.photos.get(session.photo.id);
  const position = html("span", { class: "soft" }, `${place + 1}/${session.photos.size}`);
  redraw($("photo-name"), [html("strong", { title: name }, name.split("/").at(-1)), position]);
  $("order").value = session.order;
  drawProgress();
  for (const node of document.querySelectorAll("header [data-command], nav [data-command], #view-buttons button")) {
    const { isOn, isOff } = COMMANDS[node.dataset.command];
    if (isOn) node.ariaPressed = isOn();
    node.disabled = Boolean(isOff?.());
  }
  document.querySelector("[data-command=export]").classList.toggle("due", Boolean(session.chore.exportsDue));
});

document.querySelectorAll("[data-command]").forEach(describe);
$("stage").focus();
inTurn(async () => {
  const isResumed = await start();
  if (isResumed || !session.photo.findings.some(({ status }) => status === "unreviewed")) prepareNext();
  else await next();
});
