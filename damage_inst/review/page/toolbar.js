// The row of tools, and the options of the one in hand.

import { button, redraw } from "./controls.js";
import { onChange, session } from "./session.js";
import { viewer } from "./stage.js";
import { hand, setClass, setMode, TOOLS } from "./tools.js";

const MODES = { new: "New", add: "Add to it", remove: "Take from it" };
const REST = 250; // milliseconds for which the view stands still before a tool prepares for it

$("tools").append(
  ...Object.entries(TOOLS).map(([name, { label, icon }]) =>
    html("button", { "data-command": name }, svg("svg", { viewBox: "0 0 24 24" }, svg("path", { d: icon })), label),
  ),
);

let resting;

viewer.onMove = () => {
  hand.tool?.draw();
  clearTimeout(resting);
  resting = setTimeout(() => hand.tool?.rest?.(), REST);
};

function toggle(label, isPressed, onclick, id) {
  return html("button", { id, "aria-pressed": isPressed, onclick }, label);
}

function options(tool) {
  const parts = [];
  if (tool.draws && session.selected) {
    const modes = Object.entries(MODES);
    parts.push(...modes.map(([mode, label]) => toggle(label, hand.mode === mode, () => setMode(mode), `mode-${mode}`)));
  }
  if (tool.draws && hand.mode === "new") {
    const choices = session.classes.map(({ name }) => html("option", { selected: name === hand.cls ? "" : null }, name));
    const onchange = (event) => setClass(session.classes[event.target.selectedIndex].name);
    parts.push(html("select", { id: "new-class", "aria-label": "Class of the new finding", onchange }, choices));
    parts.push(button("addClass", "+", { class: "square", showKey: false }));
  }
  if (tool.name === "brush") {
    const oninput = (event) => (hand.brush = Number(event.target.value));
    parts.push(html("input", { id: "brush", type: "range", min: 2, max: 120, value: hand.brush, "aria-label": "Brush size", oninput }));
  }
  if (tool.name === "patch" && tool.canFinish) {
    const flip = () => {
      tool.excludes = !tool.excludes;
      tool.update();
    };
    parts.push(toggle("Not this", tool.excludes, flip, "excludes"));
  }
  if (tool.points.length && tool.most === Infinity) {
    parts.push(button("takeBack", "Back", { showKey: false }));
    parts.push(button("keep", "Keep", { class: "primary", disabled: tool.canFinish ? null : "" }));
  }
  return parts;
}

let photo;

onChange(() => {
  const { tool } = hand;
  if (photo !== session.photo.id) {
    photo = session.photo.id;
    tool?.clear();
  }
  if (!session.selected) hand.mode = "new";
  $("tool-bar").hidden = !tool;
  $("tool-hint").textContent = tool?.hint ?? "";
  redraw($("tool-options"), tool ? options(tool) : []);
});
