// The panel beside the photo: the selected finding, the photo, and the totals.

import { button, redraw } from "./controls.js";
import { isReviewed, visitPhoto } from "./queue.js";
import { act, changed, classNamed, inTurn, onChange, revisit, selectedFinding, session } from "./session.js";

const unticked = new Set(); // classes that the person is not looking for

export const classesToReview = () => session.classes.map(({ name }) => name).filter((name) => !unticked.has(name));

const swatch = (cls) => svg("svg", { class: "swatch" }, svg("rect", { width: 11, height: 11, rx: 3, fill: classNamed(cls)?.colour }));
const pill = (words) => html("span", { class: `pill ${words}` }, words);
const soft = (words) => html("div", { class: "soft" }, words);
const link = (words, work, id) => html("button", { class: "link", id, onclick: () => inTurn(work) }, words);

function facts(rows) {
  const cells = rows.filter(Boolean).flatMap(([name, ...value]) => [html("dt", {}, name), html("dd", {}, ...value)]);
  return html("dl", { class: "facts" }, cells);
}

function findingCard(finding) {
  const { cls, number, status, score, sizes, grade, byEngineer, note, widthNote, profile, unit } = finding;
  const choices = session.classes.map(({ name }) => html("option", { selected: name === cls ? "" : null }, name));
  const onchange = ({ target }) => {
    const { name } = session.classes[target.selectedIndex];
    target.selectedIndex = session.classes.indexOf(classNamed(cls)); // until the survey has it
    inTurn(() => act({ kind: "reclass", finding: finding.id, cls: name }));
  };
  const classPicker = html("select", { id: "class", "data-finding": finding.id, "aria-label": "Class", onchange }, choices);
  return [
    html("div", { class: "heading" }, html("h2", {}, swatch(cls), number ? `${number} · ${cls}` : cls), pill(status)),
    html(
      "div",
      { class: "buttons large" },
      button("confirm", "Confirm", { class: "good" }),
      button("reject", "Reject", { class: "bad" }),
    ),
    html("div", { class: "buttons" }, button("previous", "Back"), button("next", "Skip")),
    html(
      "div",
      { class: "buttons" },
      button("note", "Note"),
      classNamed(cls)?.slender ? button("gauge", "Gauge") : null,
      button("grade", "Grade"),
    ),
    facts([
      ["Class", html("div", { class: "group" }, classPicker, button("addClass", "+", { class: "square", showKey: false }))],
      grade && ["Grade", html("strong", {}, grade.name ?? "none"), byEngineer ? ", by an engineer" : null],
      ...sizes,
      score !== null && ["Score", score.toFixed(2)],
      note && ["Note", note],
    ]),
    grade?.reason || widthNote ? html("p", { class: "soft" }, grade?.reason || widthNote) : null,
    profile?.some((branch) => branch.length > 1) ? profileChart(profile, unit, 290) : null,
  ];
}

function wholePhotoCard() {
  const waiting = session.photo.findings.filter(({ status }) => status === "unreviewed").length;
  const words = waiting
    ? `${waiting} ${waiting === 1 ? "finding waits" : "findings wait"} for a decision here.`
    : "Has anything been missed? Trace or outline it, and then mark the photo as reviewed.";
  return [
    html("div", { class: "heading" }, html("h2", {}, "The whole photo")),
    html("p", { class: "soft" }, words),
    html("div", { class: "buttons" }, button("previous", "Back"), button("next", "Go on")),
  ];
}

function classTick({ name }) {
  const onchange = () => {
    if (!unticked.delete(name)) unticked.add(name);
    changed();
  };
  const box = html("input", { type: "checkbox", id: `review-${name}`, checked: unticked.has(name) ? null : "", onchange });
  return html("label", {}, box, name);
}

function overlapRow(other) {
  const part = link("Part", () => act({ kind: "part", other }), `part-${other}`);
  return html("div", {}, link(session.photos.get(other)?.name, () => visitPhoto(other)), " · ", part);
}

function photoCard() {
  const { id, scale, ownScale, remarks, trouble, masks, overlaps, apart, findings } = session.photo;
  const summary = session.summaries.get(id);
  const confirms = findings.some(({ status }) => status === "unreviewed");
  const plain = { class: "link", showKey: false };
  const maskRow = ({ step }, index) =>
    html("div", {}, `Region ${index + 1} · `, link("Lift", () => revisit("undo", step), `lift-${step}`));
  return [
    html("div", { class: "heading" }, html("h2", {}, "Photo"), isReviewed(summary) ? pill("reviewed") : null),
    ...[trouble, ...remarks].filter(Boolean).map((words) => html("p", { class: "warning" }, words)),
    html("div", { class: "choices", role: "group", "aria-label": "Classes that you have looked for" }, session.classes.map(classTick)),
    html(
      "div",
      { class: "buttons" },
      button("review", confirms ? "Confirm all, as reviewed" : "Mark as reviewed", { class: session.selected ? null : "primary" }),
    ),
    facts([
      isReviewed(summary) && ["Reviewed", summary.reviewed.join(", ")],
      ["Element", button("photos", summary?.element || "Set one", plain)],
      ["Scale", scale ?? button("ruler", "Set one with the ruler", plain), ...(ownScale ? [" · ", button("clearScale", "Drop", plain)] : [])],
      masks.length && ["Masked", masks.map(maskRow)],
      session.photos.size > 1 && ["Overlaps", overlaps.map(overlapRow), apart && soft(apart), button("tie", "Tie to another photo", plain)],
    ]),
  ];
}

function totalsCard() {
  const cell = (rows, cls) => {
    const row = rows?.find((each) => each.cls === cls);
    return html("td", {}, row ? [String(row.count), soft(row.size)] : rows ? "0" : "…");
  };
  const rows = session.classes.map(({ name }) =>
    html("tr", {}, html("td", {}, swatch(name), name), cell(session.photo.totals, name), cell(session.totals, name)),
  );
  const head = html("tr", {}, ["Findings", "This photo", "All photos"].map((words) => html("th", {}, words)));
  return [html("table", {}, head, rows), soft("Damage that several photos show counts once in the report.")];
}

onChange(() => {
  const finding = selectedFinding();
  redraw($("finding"), finding ? findingCard(finding) : wholePhotoCard());
  redraw($("photo"), photoCard());
  redraw($("totals"), totalsCard());
});
