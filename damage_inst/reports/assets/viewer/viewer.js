"use strict";
// A photo with numbered outlines, to pan, zoom and pick from. The report and the review app share it.
// Points are [x, y] and boxes [x0, y0, x1, y1], in the photo's pixels unless they are called `screen`.

const MOST_ZOOM = 24; // screen pixels to a photo pixel
const MOST_FRAMING_ZOOM = 4; // closer than this, a small defect is a blur with no surroundings
const LABEL = { height: 18, perLetter: 7.5, padding: 10, lift: 8 }; // screen pixels

class Viewer {
  // While set, it gets the taps in place of `onPick`: {tap(point, event), hover(point)}. One that has
  // {startStroke(point, event), extendStroke(point), endStroke(), cancelStroke()} gets the drags too.
  tool = null;
  zoom = 1; // screen pixels to a photo pixel
  selected = null; // a shape's id
  overlay = svg("g", { class: "viewer-overlay" }); // the caller's own drawings, in the photo's pixels

  #centre = [0, 0];
  #screen = [1, 1]; // width and height
  #framed = null; // what to frame again if the element is resized, until the user moves the photo
  #photo = { size: [1, 1], pictures: [] };
  #shapes = [];
  #pictureLayer = svg("g");
  #shapeLayer = svg("g", { class: "viewer-shapes" });
  #guideLayer = svg("g", { class: "viewer-guides" });
  #world = svg("g", {}, this.#pictureLayer, this.#shapeLayer, this.#guideLayer, this.overlay);
  #labelLayer = svg("g", { class: "viewer-labels" });

  /**
   * @param element An empty block that has a height.
   * @param onPick Called with the shape under a tap, or with null. A drag is never a tap.
   * @param onMove Called after each pan and zoom.
   * @param onMissing Called with the address of a picture that can't be loaded.
   * @param inPage Leave the wheel and one finger to scroll the page, until the user turns to the photo.
   */
  constructor(element, { onPick = () => {}, onMove = () => {}, onMissing = () => {}, inPage = false } = {}) {
    Object.assign(this, { element, onPick, onMove, onMissing, inPage });
    element.classList.add("viewer");
    element.classList.toggle("in-page", inPage);
    element.tabIndex = 0;
    element.prepend(svg("svg", { "aria-hidden": "true" }, this.#world, this.#labelLayer));
    element.addEventListener("keydown", (event) => this.handleKey(event));
    element.addEventListener("pointermove", () => element.classList.remove("by-keyboard"));
    new Gestures(this);
    new ResizeObserver(() => (this.#framed ? this.#framed() : this.#draw())).observe(element);
  }

  /**
   * Show a photo whole, with no shapes.
   * @param size Its width and height.
   * @param pictures [{href, box}], later ones on top; one with no box covers the photo. Each is loaded when
   *   it comes into view. Or a function that gives that list from the box in view and the zoom.
   * @param box What to show first, in place of the whole.
   */
  show({ size, pictures }, box = null) {
    this.#photo = { size, pictures };
    this.#pictureLayer.replaceChildren();
    this.#shapes = [];
    this.#shapeLayer.replaceChildren();
    this.#markSelected(null);
    if (box) this.frame(box);
    else this.fit();
  }

  /**
   * Replace the outlines, and keep the view.
   * @param shapes [{id, outline, box, colour}], with `outline` as SVG path data. Optional: `label`, its text;
   *   `anchor`, where that goes; `kind`, CSS classes; `centreline` (path data) and `widest` (a point),
   *   which are drawn while it is selected.
   */
  setShapes(shapes) {
    const extent = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
    this.#shapes = [...shapes]
      .sort((a, b) => extent(b) - extent(a))
      .map((shape) => {
        const path = svg("path", { d: shape.outline, class: `viewer-shape ${shape.kind ?? ""}` });
        fill(path, { color: shape.colour, "data-id": shape.id });
        return { shape, path, anchor: shape.anchor ?? startOf(shape.outline) };
      });
    this.#shapeLayer.replaceChildren(...this.#shapes.map(({ path }) => path));
    this.select(this.selected);
  }

  /** Mark the shape with this id, or none. With `frame`, zoom to it too. `onPick` is not called. */
  select(id, { frame = false } = {}) {
    const shape = this.#markSelected(id);
    if (shape && frame) this.frame(shape.box);
    else this.#draw();
  }

  fit() {
    this.#look(() => [this.#photo.size.map((side) => side / 2), this.#fittingZoom()]);
  }

  /** Zoom to `box`, with some of its surroundings. */
  frame(box) {
    this.#look(() => this.framing(box, this.#photo.size));
  }

  /** The centre and zoom at which `box` is framed, in a photo of `size`. */
  framing([x0, y0, x1, y1], size) {
    const [width, height] = this.#screen;
    const snug = Math.min(width / (x1 - x0), height / (y1 - y0)) * 0.75;
    const zoom = Math.max(Math.min(snug, MOST_FRAMING_ZOOM), this.#fittingZoom(size));
    const centre = [(x0 + x1) / 2, (y0 + y1) / 2].map((middle, axis) => {
      const half = Math.min(this.#screen[axis] / zoom, size[axis]) / 2;
      return clamp(middle, half, size[axis] - half);
    });
    return [centre, zoom];
  }

  panBy(screenX, screenY) {
    this.#moveTo([this.#centre[0] - screenX / this.zoom, this.#centre[1] - screenY / this.zoom], this.zoom);
  }

  /** Zoom in by `factor`, keeping what is at the screen point `about` in its place. */
  zoomBy(factor, about = this.screenCentre) {
    const fitting = this.#fittingZoom();
    const zoom = clamp(this.zoom * factor, fitting / 2, Math.max(MOST_ZOOM, fitting));
    const fixed = this.toPhoto(about);
    this.#moveTo(fixed.map((at, axis) => at - (about[axis] - this.#screen[axis] / 2) / zoom), zoom);
  }

  get screenCentre() {
    return this.#screen.map((side) => side / 2);
  }

  /** The box that is in view, or that would be at another centre and zoom. It may reach past the photo. */
  boxInView([x, y] = this.#centre, zoom = this.zoom) {
    const [across, down] = this.#screen.map((side) => side / zoom / 2);
    return [x - across, y - down, x + across, y + down];
  }

  toPhoto(screenPoint) {
    return screenPoint.map((at, axis) => this.#centre[axis] + (at - this.#screen[axis] / 2) / this.zoom);
  }

  toScreen(point) {
    return point.map((at, axis) => (at - this.#centre[axis]) * this.zoom + this.#screen[axis] / 2);
  }

  /** Act as on a tap at a screen point. Where shapes overlap, each further tap picks the next. */
  tap(screenPoint, event) {
    if (this.tool) {
      this.tool.tap?.(this.toPhoto(screenPoint), event);
      return;
    }
    const under = this.shapesAt(this.toPhoto(screenPoint));
    const next = under.findIndex((shape) => shape.id === this.selected) + 1;
    this.onPick(under[next % under.length] ?? null, event);
  }

  /** The shapes at `point`, or near enough for a finger to mean them, from the smallest. */
  shapesAt([x, y]) {
    const reach = 9 / this.zoom;
    const probe = Object.assign(document.createElement("canvas").getContext("2d"), { lineWidth: 2 * reach });
    const isHit = ({ box, outline }) => {
      if (x < box[0] - reach || x > box[2] + reach || y < box[1] - reach || y > box[3] + reach) return false;
      const path = new Path2D(outline);
      return probe.isPointInPath(path, x, y, "evenodd") || probe.isPointInStroke(path, x, y);
    };
    const [screenX, screenY] = this.toScreen([x, y]);
    const isOnLabel = (tag) => tag && boxesMeet(tag, [screenX, screenY, screenX, screenY]);
    const hits = this.#shapes.filter(({ shape, tag }) => isOnLabel(tag) || isHit(shape));
    return hits.map(({ shape }) => shape).reverse();
  }

  /**
   * Arrows pan (finely, with Shift), + and - zoom, and 0 fits. With a tool, Space taps at a ring in the middle.
   * Every other key is left alone.
   */
  handleKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const step = event.shiftKey ? 4 : 60;
    const action = {
      ArrowLeft: () => this.panBy(step, 0),
      ArrowRight: () => this.panBy(-step, 0),
      ArrowUp: () => this.panBy(0, step),
      ArrowDown: () => this.panBy(0, -step),
      "+": () => this.zoomBy(1.5),
      "=": () => this.zoomBy(1.5),
      "-": () => this.zoomBy(1 / 1.5),
      0: () => this.fit(),
      " ": this.tool && (() => this.tap(this.screenCentre, event)),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
    this.element.classList.toggle("by-keyboard", Boolean(this.tool));
  }

  #fittingZoom([width, height] = this.#photo.size) {
    return Math.min(this.#screen[0] / width, this.#screen[1] / height);
  }

  #measureScreen() {
    this.#screen = [this.element.clientWidth || 1, this.element.clientHeight || 1];
  }

  #look(view) {
    this.#framed = () => this.#look(view);
    this.#measureScreen();
    [this.#centre, this.zoom] = view();
    this.#draw();
  }

  #moveTo(centre, zoom) {
    this.#framed = null;
    this.#centre = centre.map((at, axis) => clamp(at, 0, this.#photo.size[axis]));
    this.zoom = zoom;
    this.#draw();
  }

  #markSelected(id) {
    this.selected = id;
    for (const { shape, path } of this.#shapes) path.classList.toggle("selected", shape.id === id);
    const shape = this.#shapes.find((each) => each.shape.id === id)?.shape;
    const guides = [];
    if (shape?.centreline) guides.push(svg("path", { d: shape.centreline }));
    if (shape?.widest) guides.push(svg("circle", { cx: shape.widest[0], cy: shape.widest[1] }));
    this.#guideLayer.replaceChildren(...guides);
    return shape;
  }

  #draw() {
    this.#measureScreen();
    const [left, top] = this.toScreen([0, 0]);
    this.#world.setAttribute("transform", `translate(${left} ${top}) scale(${this.zoom})`);
    this.#guideLayer.querySelector("circle")?.setAttribute("r", 13 / this.zoom);
    this.element.classList.toggle("zoomed", this.zoom > this.#fittingZoom() * 1.01);
    this.#drawPictures();
    this.#drawLabels();
    this.onMove();
  }

  #drawPictures() {
    const { size, pictures } = this.#photo;
    const inView = this.boxInView();
    const shown = new Map([...this.#pictureLayer.children].map((node) => [node.getAttribute("href"), node]));
    const wanted = typeof pictures === "function" ? pictures(inView, this.zoom) : pictures;
    const nodes = wanted
      .filter(({ box }) => !box || boxesMeet(box, inView))
      .map(({ href, box: [x0, y0, x1, y1] = [0, 0, ...size] }) => {
        const place = { x: x0, y: y0, width: x1 - x0, height: y1 - y0, preserveAspectRatio: "none" };
        return shown.get(href) ?? svg("image", { href, ...place, onerror: () => this.onMissing(href) });
      });
    // Those that stay are not taken out, which would make them flicker.
    for (const node of shown.values()) if (!nodes.includes(node)) node.remove();
    nodes.forEach((node, index) => {
      const present = this.#pictureLayer.children[index];
      if (present !== node) this.#pictureLayer.insertBefore(node, present ?? null);
    });
  }

  // Where labels would cover each other, the selected shape's stays, and then the larger shape's.
  #drawLabels() {
    const isSelected = ({ shape }) => shape.id === this.selected;
    const placed = [];
    for (const entry of [...this.#shapes].sort((a, b) => isSelected(b) - isSelected(a))) {
      const tag = entry.shape.label ? this.#tagBox(entry) : null;
      entry.tag = tag && !placed.some((other) => boxesMeet(other.tag, tag)) ? tag : null;
      if (entry.tag) placed.push(entry);
    }
    const labels = placed.map((entry) => {
      const [x0, y0, x1] = entry.tag;
      return svg(
        "g",
        { transform: `translate(${x0} ${y0})`, class: isSelected(entry) ? "selected" : null },
        svg("rect", { width: x1 - x0, height: LABEL.height, rx: 4, stroke: entry.shape.colour }),
        svg("text", { x: (x1 - x0) / 2, y: 13 }, entry.shape.label),
      );
    });
    this.#labelLayer.replaceChildren(...labels);
  }

  // The screen box of a shape's label, or null if its anchor is out of view.
  #tagBox({ shape, anchor }) {
    const [x, y] = this.toScreen(anchor);
    const [screenWidth, screenHeight] = this.#screen;
    if (!boxesMeet([x, y, x, y], [-1, -1, screenWidth + 1, screenHeight + 1])) return null;
    const width = shape.label.length * LABEL.perLetter + LABEL.padding;
    const left = clamp(x + LABEL.lift, 2, screenWidth - width - 2);
    const top = clamp(y - LABEL.lift - LABEL.height, 2, screenHeight - LABEL.height - 2);
    return [left, top, left + width, top + LABEL.height];
  }
}

function boxesMeet(a, b) {
  return a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
}

// The first point of SVG path data.
function startOf(path) {
  return path.match(/-?[\d.]+/g).slice(0, 2).map(Number);
}
