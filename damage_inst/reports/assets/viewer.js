"use strict";
// The photo with its outlines, and the chart of a crack's width.

const $ = (id) => document.getElementById(id);

// Children that are strings become text nodes, so users' words are never read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const awaitedShapes = new Map();
function shapesLoaded(key, shapes) {
  awaitedShapes.get(key)(shapes);
}
function shapesOf(photo) {
  photo.shapes ??= new Promise((resolve) => {
    awaitedShapes.set(photo.key, resolve);
    document.head.append(html("script", { src: `${photo.data}.js`, onerror: () => resolve({}) }));
  });
  return photo.shapes;
}

class Viewer {
  constructor(onPick) {
    this.onPick = onPick;
    this.hidden = new Set();
    const view = $("view");
    view.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 400), this.pointAt(event));
    };
    view.onpointerdown = (event) => (this.grip = this.pointAt(event));
    view.onpointermove = (event) => {
      if (!event.buttons || !this.grip) return;
      const { x, y } = this.pointAt(event);
      const [left, top, width, height] = this.box;
      this.look([left + this.grip.x - x, top + this.grip.y - y, width, height]);
    };
    view.onpointerup = () => (this.grip = null);
    $("zoom-in").onclick = () => this.zoom(1 / 1.6);
    $("zoom-out").onclick = () => this.zoom(1.6);
    $("fit").onclick = () => this.fit();
  }

  pointAt(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform($("view").getScreenCTM().inverse());
  }

  fit() {
    this.look([0, 0, ...this.photo.size]);
  }

  zoom(factor, about) {
    const [left, top, width, height] = this.box;
    const { x, y } = about ?? { x: left + width / 2, y: top + height / 2 };
    if (width * factor > 3 * Math.max(...this.photo.size) || width * factor < 16) return;
    this.look([x + (left - x) * factor, y + (top - y) * factor, width * factor, height * factor]);
  }

  look(box) {
    this.box = box;
    $("view").setAttribute("viewBox", box.join(" "));
    $("shapes").querySelector("circle")?.setAttribute("r", Math.max(box[2], box[3]) / 45);
  }

  // Resolves to the shape of `selected`, or to nothing if a later call has overtaken this one.
  async show(photo, defects, selected, focus) {
    if (photo !== this.photo) {
      this.photo = photo;
      $("shapes").replaceChildren();
      const [width, height] = photo.size;
      fill($("preview"), { width, height, preserveAspectRatio: "none", href: `${photo.data}.jpg` }, []);
      this.fit();
    }
    const call = (this.latest = Symbol());
    const shapes = await shapesOf(photo);
    if (call !== this.latest) return undefined;
    const visible = defects.filter((defect) => shapes[defect.id] && !this.hidden.has(defect.class));
    visible.sort((a, b) => b.area_px - a.area_px);
    const paths = visible.map((defect) =>
      svg("path", {
        d: shapes[defect.id].outline,
        class: defect === selected ? "outline selected" : "outline",
        fill: SETTINGS.classes[defect.class],
        stroke: SETTINGS.classes[defect.class],
        onclick: () => this.onPick(defect),
      }),
    );
    const shape = selected && shapes[selected.id];
    if (shape?.widest && visible.includes(selected)) {
      const [cx, cy] = shape.widest;
      paths.push(svg("path", { d: shape.centreline, class: "guide" }), svg("circle", { cx, cy, class: "guide" }));
    }
    $("shapes").replaceChildren(...paths);
    if (shape && focus) {
      const [x0, y0, x1, y1] = shape.box;
      const margin = Math.max(60, 0.12 * Math.max(x1 - x0, y1 - y0));
      const [left, top] = [Math.max(x0 - margin, 0), Math.max(y0 - margin, 0)];
      this.box = [left, top, Math.min(x1 + margin, photo.size[0]) - left, Math.min(y1 + margin, photo.size[1]) - top];
    }
    this.look(this.box);
    return shape;
  }
}

// Branches follow each other along the chart, with a break between them.
function profileChart(branches, unit) {
  let length = 0;
  const lines = branches.filter((branch) => branch.length).map((branch) => {
    const start = length;
    length += branch.at(-1)[0];
    return branch.map(([along, width]) => [start + along, width]);
  });
  const widest = Math.max(...lines.flat().map(([, width]) => width), 1e-6);
  const step = 10 ** Math.floor(Math.log10(widest));
  const top = Math.ceil((1.05 * widest) / step) * step;
  const x = (along) => 58 + (along / (length || 1)) * 528;
  const y = (width) => 96 - (width / top) * 86;
  return svg(
    "svg",
    { id: "profile", viewBox: "0 0 600 118", role: "img", "aria-label": "Width along the defect" },
    [0, top / 2, top].flatMap((width) => [
      svg("line", { x1: x(0), x2: x(length || 1), y1: y(width), y2: y(width) }),
      svg("text", { x: 52, y: y(width) + 3, "text-anchor": "end" }, `${+width.toPrecision(2)} ${unit}`),
    ]),
    lines.map((line) => svg("polyline", { points: line.map(([along, width]) => [x(along), y(width)]).join(" ") })),
    svg("text", { x: 322, y: 111, "text-anchor": "middle" }, "Width along the centreline; the ring marks the widest point"),
  );
}
