// Commands, which a key and a button both run, and drawing parts of the page again.

import { inTurn } from "./session.js";

/** By name: {words, key, run}, and optionally `isOn`, `isOff` and `repeats`. commands.js fills it. */
export const COMMANDS = {};

const KEY_NAMES = { Escape: "Esc", PageUp: "Page Up", PageDown: "Page Down", " ": "Space" };

export function keyName(key) {
  return KEY_NAMES[key] ?? key.replace(/(^|\+)[a-z]$/, (letter) => letter.toUpperCase());
}

/** A button that runs a command, and shows its key. */
export function button(command, label, { showKey = true, ...attributes } = {}) {
  const { key } = COMMANDS[command];
  const keyCap = showKey && key ? html("kbd", { "aria-hidden": "true" }, keyName(key)) : null;
  return describe(html("button", { "data-command": command, ...attributes }, label, keyCap));
}

export function describe(node) {
  const { words, key } = COMMANDS[node.dataset.command];
  node.title = key ? `${words} (${keyName(key)})` : words;
  if (node.classList.contains("square")) node.ariaLabel = words;
  return node;
}

export function run(name) {
  const command = COMMANDS[name];
  if (command.isQuick) command.run();
  else inTurn(() => command.isOff?.() || command.run());
}

/** Give `parent` these `children`, unless it looks so already. What had the focus keeps it. */
export function redraw(parent, children) {
  const fresh = html("div", {}, children);
  if (fresh.innerHTML === parent.drawn) return;
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.drawn = fresh.innerHTML;
  parent.replaceChildren(...fresh.childNodes);
  if (!focused) return;
  const again = focused.id ? $(focused.id) : parent.querySelector(`[data-command="${focused.dataset.command}"]`);
  (again ?? $("stage")).focus();
}
