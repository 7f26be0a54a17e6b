// Everything that a key or a button can do. A command waits for those before it, unless it `isQuick`.

import { call, Refusal, say, showStopped } from "./api.js";
import { COMMANDS, keyName } from "./controls.js";
import { ask, openDialog } from "./dialogs.js";
import { showHistory } from "./history.js";
import { showLearning } from "./learning.js";
import { classesToReview } from "./panel.js";
import { showPhotos } from "./photos.js";
import { next, previous, turnFinding, turnPhoto } from "./queue.js";
import { act, changed, classNamed, poll, revisit, select, selectedFinding, session } from "./session.js";
import { findingName, viewer } from "./stage.js";
import { showTying } from "./tying.js";
import { finish, hand, setClass, setMode, takeTool, TOOLS } from "./tools.js";

const needsFinding = () => !session.selected;

async function decide(kind) {
  const finding = selectedFinding();
  await act({ kind, finding: finding.id });
  say(`${kind === "confirm" ? "Confirmed" : "Rejected"} ${findingName(finding)}`);
  await next();
}

async function review() {
  const classes = classesToReview();
  if (!classes.length) throw new Refusal("Tick the classes that you have looked for.");
  await act({ kind: "review", classes });
  say(`Reviewed ${session.photos.get(session.photo.id).name}`);
  await next();
}

function writeNote() {
  const { id, note } = selectedFinding();
  const fields = [{ label: "Note for the register", type: "lines", value: note }];
  return ask("Note", fields, (text) => act({ kind: "note", finding: id, text }));
}

function readGauge() {
  const { id, gauge } = selectedFinding();
  const fields = [{ label: "Greatest width, in mm", type: "number", value: gauge }];
  const save = (width_mm) => act({ kind: "gauge", finding: id, width_mm });
  return ask("Gauge reading", fields, save, "It takes the place of the width in the photo. Leave it empty to go back to that.");
}

function giveGrade() {
  const { id, cls, grade, byEngineer } = selectedFinding();
  const fields = [
    { label: "Grade", value: byEngineer ? grade.name : "", choices: classNamed(cls).grades },
    { label: "Reason", type: "lines", value: byEngineer ? grade.reason : "" },
  ];
  const save = (name, reason) => act({ kind: "grade", finding: id, grade: name || null, reason });
  return ask("Engineer's grade", fields, save, "It takes the place of the suggested grade. Leave it empty to go back to that.");
}

function addClass() {
  const fields = [{ label: "Name" }, { label: "It is a line, with a length and a width", type: "check" }];
  return ask("Add a class", fields, async (name, slender) => {
    const answer = await call("add_class", { name, slender });
    session.classes = answer.classes;
    setClass(answer.name);
    changed();
  });
}

/** Make it the class of new findings while one is being drawn, and otherwise that of the selected one. */
export async function chooseClass(cls) {
  if (hand.tool?.draws && hand.mode === "new") setClass(cls);
  else if (session.selected && selectedFinding().cls !== cls) await act({ kind: "reclass", finding: session.selected, cls });
}

// A step that is refused is dropped from the keys' list, so that it does not block the earlier ones.
function stepBack(way, steps) {
  if (steps.length) return revisit(way, steps.pop());
  return way === "undo" ? showHistory("This tab has no edit of its own to undo. Choose one here.") : say("There is nothing to redo.");
}

function escape() {
  if (hand.tool?.points.length) hand.tool.clear();
  else if (hand.tool) takeTool("select");
  else select(null);
}

function turnMode() {
  const modes = ["new", "add", "remove"];
  if (hand.tool?.draws && session.selected) setMode(modes[(modes.indexOf(hand.mode) + 1) % modes.length]);
}

function sizeBrush(factor) {
  hand.brush = clamp(Math.round(hand.brush * factor), 2, 120);
  hand.tool?.update();
}

function showDoubtful() {
  session.doubtful = !session.doubtful;
  select(session.selected);
}

function hideOutlines() {
  $("stage").classList.toggle("bare");
  changed();
}

async function exportFiles() {
  await call("export");
  await poll();
}

async function leave() {
  const { photo, selected, order, doubtful } = session;
  await call("bookmark", { photo: photo.id, finding: selected, order, doubtful });
  await call("finish");
  showStopped(true, "The review has ended, and the report is being brought up to date.\nYou can close this tab.");
}

function showHelp() {
  const keyed = Object.values(COMMANDS).filter(({ key }) => key).map(({ words, key }) => [words, keyName(key)]);
  const others = [
    ["Give the first to ninth class", "1 … 9"],
    ["Move the photo, or finely with Shift", "← ↑ → ↓"],
    ["Zoom in, zoom out, fit", "+  −  0"],
    ["Click at the ring in the middle", "Space"],
  ];
  const rows = [...keyed, ...others].map(([words, key]) => html("div", {}, words, html("kbd", {}, key)));
  openDialog("Keys", html("div", { class: "keys" }, rows), { kind: "wide" });
}

Object.assign(COMMANDS, {
  confirm: { key: "c", words: "Confirm, and go on", run: () => decide("confirm"), isOff: needsFinding },
  reject: { key: "x", words: "Reject, and go on", run: () => decide("reject"), isOff: needsFinding },
  next: { key: "n", words: "Go on without deciding", run: next },
  previous: { key: "p", words: "Go back", run: previous },
  review: { key: "r", words: "Confirm the whole photo, as reviewed", run: review },
  nextFinding: { key: ".", words: "Next finding in this photo", run: () => turnFinding(1) },
  previousFinding: { key: ",", words: "Previous finding in this photo", run: () => turnFinding(-1) },
  nextPhoto: { key: "PageDown", words: "Next photo", run: () => turnPhoto(1) },
  previousPhoto: { key: "PageUp", words: "Previous photo", run: () => turnPhoto(-1) },
  photos: { key: "f", words: "List the photos, and set elements", run: showPhotos },
  doubtful: { key: "d", words: "Show doubtful and rejected findings", run: showDoubtful, isOn: () => session.doubtful },
  bare: { key: "h", words: "Show or hide the outlines", run: hideOutlines, isQuick: true, isOn: () => !$("stage").matches(".bare") },
  note: { key: "i", words: "Write a note", run: writeNote, isOff: needsFinding },
  gauge: { key: "w", words: "Give a width from a gauge", run: readGauge, isOff: needsFinding },
  grade: { key: "e", words: "Give an engineer's grade", run: giveGrade, isOff: needsFinding },
  undo: { key: "Ctrl+z", words: "Undo", run: () => stepBack("undo", session.undoable) },
  redo: { key: "Ctrl+y", words: "Redo", run: () => stepBack("redo", session.redoable), isOff: () => !session.redoable.length },
  ...Object.fromEntries(
    Object.entries(TOOLS).map(([name, { key, label }]) => [
      name,
      { key, words: `Tool: ${label}`, run: () => takeTool(name), isOn: () => (hand.tool?.name ?? "select") === name },
    ]),
  ),
  mode: { key: "a", words: "Draw a new finding, add to it, or take from it", run: turnMode },
  keep: { key: "Enter", words: "Keep the drawing", run: finish, isQuick: true },
  takeBack: { key: "Backspace", words: "Take the last point back", run: () => hand.tool?.takeBack() },
  escape: { key: "Escape", words: "Drop the drawing, the tool or the selection", run: escape },
  smallerBrush: { key: "[", words: "Smaller brush", run: () => sizeBrush(0.7), isQuick: true },
  largerBrush: { key: "]", words: "Larger brush", run: () => sizeBrush(1.4), isQuick: true },
  help: { key: "?", words: "List the keys", run: showHelp },
  zoomIn: { words: "Zoom in", run: () => viewer.zoomBy(1.5), isQuick: true },
  zoomOut: { words: "Zoom out", run: () => viewer.zoomBy(1 / 1.5), isQuick: true },
  fit: { words: "Show the whole photo", run: () => viewer.fit(), isQuick: true },
  addClass: { words: "Add a class", run: addClass },
  clearScale: { words: "Drop the scale that was set here", run: () => act({ kind: "clear_scale" }) },
  tie: { words: "Tie this photo to another by points", run: showTying },
  history: { words: "Undo or redo any edit", run: () => showHistory() },
  learn: { words: "Fit the model to the reviewed photos", run: showLearning },
  export: { words: "Bring the report and the tables up to date", run: exportFiles, isOff: () => session.chore.doing },
  finish: { words: "End the review, and bring the report up to date", run: leave },
});
