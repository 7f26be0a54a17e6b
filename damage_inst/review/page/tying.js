// Tying two photos together, by clicking the same points in both.

import { Refusal } from "./api.js";
import { openDialog } from "./dialogs.js";
import { act, inTurn, session } from "./session.js";
import { picturesOf } from "./stage.js";

export function showTying() {
  const here = session.photos.get(session.photo.id);
  const others = [...session.photos.values()].filter((photo) => photo !== here);
  const choice = html("select", { "aria-label": "The other photo", onchange: showOther }, others.map(({ name }) => html("option", {}, name)));
  choice.selectedIndex = Math.min(here.place, others.length - 1); // the next photo is the likeliest
  const panes = ["This photo", "The other photo's picture"].map((label) =>
    html("div", { "aria-label": label }),
  );
  const parts = [
    html("p", { class: "soft" }, "Click the same points in both photos, in the same order and well apart: two if both are taken square on, and otherwise four or more."),
    html("div", { class: "pair" }, html("strong", {}, here.name), choice, panes),
  ];
  const buttons = [
    html("button", { type: "button", onclick: () => sides.forEach((side) => side.clear()) }, "Start again"),
    html("button", { class: "primary", onclick: () => inTurn(tie) }, "Tie"),
  ];
  const dialog = openDialog("Tie two photos", parts, { buttons, kind: "full", closeWord: "Cancel" });
  const sides = panes.map(pointPicker);
  sides[0].viewer.show(picturesOf(here.id));
  showOther();

  function showOther() {
    sides[1].viewer.show(picturesOf(others[choice.selectedIndex].id));
    sides[1].clear();
  }

  async function tie() {
    const [ours, theirs] = sides.map(({ points }) => points);
    if (ours.length < 2 || ours.length !== theirs.length) throw new Refusal("Click two points or more, and as many in each photo.");
    await act({ kind: "tie", other: others[choice.selectedIndex].id, pairs: ours.map((point, index) => [point, theirs[index]]) });
    dialog.close();
  }
}

// A viewer that numbers the points that are clicked in it.
function pointPicker(pane) {
  const viewer = new Viewer(pane);
  const points = [];
  const draw = () =>
    viewer.setShapes(
      points.map(([x, y], index) => ({ id: index, outline: `M${x} ${y}h0`, box: [x, y, x, y], colour: "#00dc5a", kind: "point", label: `${index + 1}` })),
    );
  viewer.tool = {
    tap(point) {
      points.push(point);
      draw();
    },
  };
  const clear = () => {
    points.length = 0;
    draw();
  };
  return { viewer, points, clear };
}
