// The tools that draw on the photo. One is in hand at a time, and it collects points until it is finished.

import { call, complain, hint, Refusal, say } from "./api.js";
import { ask } from "./dialogs.js";
import { act, changed, inTurn, session } from "./session.js";
import { viewer } from "./stage.js";

const CLICK_REACH = 6; // screen pixels by which a click may miss a crack
const CLICK_SLIP = 1; // screen pixels by which a careful click is off

export const hand = {
  tool: null,
  mode: "new", // what a drawing does: makes a "new" finding, or is "add"ed to or "remove"d from the selected
  cls: null, // of new findings
  brush: 16, // screen pixels across
};

/** A click adds a point. `finish` stores what the points come to. */
class Tool {
  points = [];
  pointer = null;
  draft = ""; // the outline that finishing would store
  fewest = 1; // points that it needs
  most = Infinity; // with this many, it finishes by itself

  get canFinish() {
    return this.points.length >= this.fewest;
  }

  tap(point, event) {
    if (this.points.length >= this.most) return;
    this.add(point, event);
    if (this.points.length === this.most) finish();
    this.update();
  }

  add(point) {
    this.points.push(point);
  }

  takeBack() {
    this.points.pop();
    this.update();
  }

  clear() {
    this.points = [];
    this.update();
  }

  hover(point) {
    this.pointer = point;
    this.draw();
  }

  update() {
    this.draw();
    changed();
  }

  draw() {
    if (hand.tool !== this) return;
    const dot = ([cx, cy, isOutside]) => svg("circle", { cx, cy, r: 4 / viewer.zoom, class: isOutside ? "dot outside" : "dot" });
    viewer.overlay.replaceChildren(...this.guides(), ...this.points.map(dot));
  }

  guides() {
    const points = this.points.length < this.most && this.pointer ? [...this.points, this.pointer] : this.points;
    return this.points.length ? [svg("polygon", { points: points.join(" "), class: "draft" })] : [];
  }
}

/** Its shape makes a new finding or mends the selected one, as `hand.mode` says. */
class Drawing extends Tool {
  draws = true;

  store() {
    const shape = this.shape();
    if (hand.mode === "new") return act({ kind: "draw", cls: hand.cls, shape });
    return act({ kind: hand.mode, finding: chosen(), shape });
  }
}

/** The server works its shape out from the photo, so a draft is shown first. */
class Assisted extends Drawing {
  #asking = null;

  async update() {
    if (!this.canFinish) this.draft = "";
    super.update();
    const asking = (this.#asking = Symbol());
    $("stage").classList.toggle("busy", this.canFinish);
    if (!this.canFinish) return;
    const selected = session.photo.findings.find(({ id }) => id === session.selected);
    const cls = hand.mode === "new" ? hand.cls : (selected?.cls ?? hand.cls);
    const answer = await call("draft", { photo: session.photo.id, cls, shape: this.shape() }).catch(complain);
    if (asking !== this.#asking) return;
    $("stage").classList.remove("busy");
    this.draft = answer?.outline ?? "";
    this.draw();
  }

  guides() {
    return this.draft ? [svg("path", { d: this.draft, class: "draft" })] : [];
  }
}

class Trace extends Assisted {
  fewest = 2;
  slender = true;

  get hint() {
    return this.canFinish ? "Click to steer or lengthen it." : "Click near the crack's two ends.";
  }

  add(point) {
    this.reach = Math.min(CLICK_REACH / viewer.zoom, 500);
    super.add(point);
  }

  // Each click goes where it lengthens the course least: before it, after it, or between two points.
  shape() {
    const course = [];
    for (const point of this.points) {
      const detours = [...course, null].map((after, index) => {
        const before = course[index - 1];
        const legs = [before, after].filter(Boolean).reduce((sum, end) => sum + distance(end, point), 0);
        return legs - (before && after ? distance(before, after) : 0);
      });
      course.splice(detours.lastIndexOf(Math.min(...detours)), 0, point);
    }
    return { kind: "trace", points: course, reach: this.reach };
  }
}

class Patch extends Assisted {
  slender = false;
  excludes = false; // whether clicks mark what is not part of it
  #window = null;

  get hint() {
    return this.canFinish ? "Click what is missing. Shift-click what is too much." : "Have the whole patch in view, and click in it.";
  }

  get canFinish() {
    return this.points.some(([, , isOutside]) => !isOutside);
  }

  // The model's look takes longer than a click should, so it is taken while the person aims.
  rest() {
    if (!this.points.length) hint("warm", { photo: session.photo.id, window: windowInView() });
  }

  add([x, y], event) {
    const [x0, y0, x1, y1] = this.#window ?? [];
    if (!this.points.length || x < x0 || x >= x1 || y < y0 || y >= y1) this.#window = windowInView();
    this.points.push([x, y, this.excludes || Boolean(event?.shiftKey)]);
  }

  clear() {
    this.excludes = false;
    super.clear();
  }

  shape() {
    const places = (outside) => this.points.filter((point) => point[2] === outside).map(([x, y]) => [x, y]);
    return { kind: "patch", inside: places(false), outside: places(true), window: this.#window };
  }
}

class Brush extends Drawing {
  mends = true;
  hint = "Drag to paint. Two fingers or the right button move the photo.";
  #stroke = null;
  #unsaved = new Set(); // strokes stay in view until they are stored

  tap(point) {
    this.startStroke(point);
    this.endStroke();
  }

  startStroke(point) {
    this.#stroke = { kind: "brush", points: [point], width: hand.brush / viewer.zoom };
    this.#unsaved.add(this.#stroke);
    this.draw();
  }

  extendStroke(point) {
    this.#stroke?.points.push(point);
    this.draw();
  }

  cancelStroke() {
    this.#unsaved.delete(this.#stroke);
    this.#stroke = null;
    this.draw();
  }

  async endStroke() {
    const shape = this.#stroke;
    this.#stroke = null;
    if (!shape) return;
    const { id } = session.photo;
    await inTurn(async () => {
      if (session.photo.id !== id) throw new Refusal("That stroke was on the photo before, and is not kept.");
      if (hand.mode !== "new") return act({ kind: hand.mode, finding: chosen(), shape });
      await act({ kind: "draw", cls: hand.cls, shape });
      return setMode("add"); // the next stroke goes on with it
    });
    this.#unsaved.delete(shape);
    this.draw();
  }

  guides() {
    const strokes = [...this.#unsaved].map(({ points, width }) =>
      svg("polyline", { points: [points[0], ...points].join(" "), class: "stroke", "stroke-width": width }),
    );
    if (!this.pointer) return strokes;
    const [cx, cy] = this.pointer;
    return [...strokes, svg("circle", { cx, cy, r: hand.brush / viewer.zoom / 2, class: "guide" })];
  }
}

class Polygon extends Drawing {
  fewest = 3;
  mends = true;
  hint = "Click each corner, and then the first again.";

  tap(point) {
    if (this.canFinish && distance(point, this.points[0]) * viewer.zoom < 2 * CLICK_REACH) finish();
    else super.tap(point);
  }

  shape() {
    return { kind: "polygon", points: this.points };
  }
}

class Mask extends Polygon {
  draws = false;
  hint = "Click the corners of what is not to be inspected.";

  store() {
    return act({ kind: "mask", shape: this.shape() });
  }
}

class Split extends Tool {
  fewest = 2;
  most = 2;
  kind = "split";
  hint = "Click on each side of the selected finding, where it is to be parted.";

  store() {
    return act({ kind: this.kind, finding: chosen(), line: this.points });
  }
}

class Trim extends Split {
  kind = "trim";
  hint = "Click on each side of the selected finding. The smaller part goes.";
}

class Join extends Tool {
  most = 1;
  hint = "Click the finding that belongs to the selected one.";

  store() {
    const ids = new Set(session.photo.findings.map(({ id }) => id));
    const other = viewer.shapesAt(this.points[0]).find(({ id }) => ids.has(id) && id !== session.selected);
    if (!other) throw new Refusal("There is no other finding there.");
    return act({ kind: "join", finding: chosen(), other: other.id });
  }
}

class Ruler extends Tool {
  fewest = 2;
  most = 2;
  kind = "ruler";
  sides = ["Distance between the two points, in mm"];
  hint = "Click two points on a ruler, as far apart as you can.";
  #slip = 0;

  add(point) {
    this.#slip = Math.max(this.points.length ? this.#slip : 0.5, CLICK_SLIP / viewer.zoom);
    super.add(point);
  }

  async store() {
    const fields = this.sides.map((label) => ({ label, type: "number" }));
    const save = (...sides) => {
      if (sides.includes(null)) throw new Refusal("Give each length.");
      return act({ kind: this.kind, points: this.points, sides_mm: sides, slip: this.#slip });
    };
    if (!(await ask("Set the scale", fields, save))) return;
    say(`Scale: ${session.photo.scale}`);
    takeTool("select");
  }
}

class Rectangle extends Ruler {
  fewest = 4;
  most = 4;
  kind = "rectangle";
  sides = ["From the first corner to the second, in mm", "From the second corner to the third, in mm"];
  hint = "Click the four corners of a rectangle that you know the size of, in order around it.";
}

// Each icon is SVG path data in a square of 24.
export const TOOLS = {
  select: { key: "v", label: "Select", icon: "M6 3v16l4.5-4 3 6.5 2.5-1.2-3-6.3h6z" },
  trace: { key: "t", label: "Trace", Kind: Trace, icon: "M4 20l4-6 4 1 2-6 6-5M3 20h2M19 4h2" },
  patch: { key: "o", label: "Outline", Kind: Patch, icon: "M5 9l5-5 8 2 3 7-5 7-10-2zM12 10v4M10 12h4" },
  brush: { key: "b", label: "Brush", Kind: Brush, icon: "M20 4l-9 10M10 13c-5-1-3 6-7 7 6 2 11-2 7-7z" },
  polygon: { key: "g", label: "Polygon", Kind: Polygon, icon: "M4 19L7 5l13 4-7 4 4 7z" },
  split: { key: "s", label: "Split", Kind: Split, icon: "M2 14l7-3M15 13l7-3M12 4v16" },
  trim: { key: "k", label: "Trim", Kind: Trim, icon: "M2 14l9-3M14 4v16M18 10l4 4M22 10l-4 4" },
  join: { key: "j", label: "Join", Kind: Join, icon: "M2 12h7M6 8l4 4-4 4M22 12h-7M18 8l-4 4 4 4" },
  mask: { key: "m", label: "Mask out", Kind: Mask, icon: "M4 4h16v16H4zM4 12l8-8M4 20L20 4M12 20l8-8" },
  ruler: { key: "l", label: "Ruler", Kind: Ruler, icon: "M2 8h20v8H2zM7 8v4M12 8v4M17 8v4" },
  rectangle: { key: "q", label: "Rectangle", Kind: Rectangle, icon: "M3 7l18-3v16L3 16z" },
};

function chosen() {
  if (!session.selected) throw new Refusal("Select a finding first.");
  return session.selected;
}

function windowInView() {
  const [x0, y0, x1, y1] = viewer.boxInView().map(Math.round);
  const [width, height] = session.photos.get(session.photo.id).size;
  return [Math.max(x0, 0), Math.max(y0, 0), Math.min(x1, width), Math.min(y1, height)];
}

const lastClass = new Map(); // by whether it is slender, so that a trace and an outline each keep their own

export function takeTool(name) {
  const { Kind } = TOOLS[name];
  const tool = Kind ? Object.assign(new Kind(), { name }) : null;
  viewer.tool = hand.tool = tool;
  viewer.overlay.replaceChildren();
  $("stage").classList.toggle("drawing", Boolean(tool));
  $("stage").classList.remove("busy");
  hand.mode = tool?.mends && session.selected ? "add" : "new";
  const suited = session.classes.find(({ slender }) => slender === tool?.slender);
  hand.cls = lastClass.get(tool?.slender) ?? suited?.name ?? hand.cls ?? session.classes[0]?.name;
  tool?.rest?.();
  changed();
}

export function setClass(name) {
  hand.cls = name;
  lastClass.set(hand.tool?.slender, name);
  hand.tool?.update();
}

export function setMode(mode) {
  hand.mode = mode;
  hand.tool?.update();
}

/** Store what the tool in hand has collected. */
export function finish() {
  const { tool } = hand;
  return inTurn(async () => {
    if (!tool?.canFinish) return;
    try {
      await tool.store();
      tool.clear();
    } finally {
      if (tool.points.length === tool.most) tool.clear(); // one that takes no more points starts again
    }
  });
}
