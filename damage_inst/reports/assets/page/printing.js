"use strict";
// Printing. The browser's own menu waits for nothing, so some photos are kept ready, and the print says
// if it lacks any. The page's button loads them all first.

const PHOTOS_KEPT_READY = 100;

class Printing {
  #register;
  #loading = new Map(); // by view: a promise that its picture and outlines are there, or known to be missing
  #ready = new Map(); // by view: {image, outlines}, with null for what is missing

  constructor(register) {
    this.#register = register;
    $("print").onclick = async () => {
      $("print").disabled = true;
      await this.prepare(Infinity);
      $("print").disabled = false;
      window.print();
    };
    window.addEventListener("beforeprint", () => this.#layOut());
  }

  /** Load the first `count` of the pictures that a print would hold. */
  async prepare(count = PHOTOS_KEPT_READY) {
    for (const view of this.#views().slice(0, count)) {
      if (!this.#loading.has(view)) this.#loading.set(view, this.#load(view));
      await this.#loading.get(view);
    }
  }

  #views() {
    const wanted = new Set(this.#register.listed);
    return VIEWS.filter((view) => view.defects.some(([defect]) => wanted.has(defect)));
  }

  async #load(view) {
    const image = await new Promise((resolve) => {
      const image = html("img", { alt: "", onload: () => resolve(image), onerror: () => resolve(null) });
      image.src = pictureOf(view);
    });
    this.#ready.set(view, { image, outlines: await outlinesOf(view) });
  }

  #layOut() {
    const { listed, filters } = this.#register;
    $("print-filter").textContent = filters.length
      ? `Filtered by ${filters.join(", ")}: ${listed.length} of ${plural(DEFECTS.length, "defect")}. ` +
        "The photos follow the filter; the other sections are of the whole report."
      : "";
    const shownIn = (defect) => [...new Set(defect.views.map(([index]) => VIEWS[index].title))].join(", ");
    const columns = [...COLUMNS, { title: "Shown in", show: shownIn }];
    if (listed.some(({ note }) => note)) columns.push({ title: "Note", style: "name", show: ({ note }) => note });
    $("print-register").replaceChildren(
      html("thead", {}, html("tr", {}, columns.map(({ title, style }) => html("th", { class: style }, title)))),
      html("tbody", {}, listed.map((defect) => html("tr", {}, columns.map((column) => cellOf(column, defect))))),
    );
    const views = this.#views();
    const ready = views.filter((view) => this.#ready.has(view));
    const wanted = new Set(listed);
    $("printed-photos").hidden = !views.length;
    $("print-notice").hidden = ready.length === views.length;
    $("print-notice").textContent =
      `This print holds only ${ready.length} of the ${plural(views.length, "photo")} with findings. ` +
      "To print them all, use the Print button at the top of the page.";
    $("figures").replaceChildren(...ready.map((view) => this.#figure(view, wanted)));
    $("photo-list").open = true;
  }

  #figure(view, wanted) {
    const { image, outlines } = this.#ready.get(view);
    const caption = html("figcaption", {}, html("strong", {}, view.title), ` ${view.name}`);
    if (!image || !outlines) return html("figure", {}, html("p", { class: "notice" }, "The picture is missing."), caption);
    const shapes = shapesFor(view, outlines, wanted);
    const paths = shapes.map(({ outline, colour }) => svg("path", { d: outline, stroke: colour }));
    const masked = svg("path", { class: "masked", d: outlines.masked || null });
    const drawing = svg("svg", { viewBox: `0 0 ${view.size.join(" ")}` }, masked, paths, printedLabels(shapes, view.size));
    const style = `aspect-ratio: ${view.size.join(" / ")}; max-width: ${(110 * view.size[0]) / view.size[1]}mm`;
    return html("figure", {}, html("div", { style }, image, drawing), caption);
  }
}

// A label steps down, and then across, until it is clear of those before it.
function printedLabels(shapes, [width, height]) {
  const size = Math.max(width / 55, height / 38);
  const taken = [];
  return shapes.flatMap(({ label, anchor }) => {
    const across = size * (0.62 * label.length + 0.4);
    const boxAt = (step) => {
      const x = clamp(anchor[0] + size + Math.floor(step / 8) * (step % 2 ? -across : across), 0, width - across);
      const y = clamp(anchor[1] + (1.3 * (step % 8) - 2) * size, 0, height - 1.2 * size);
      return [x, y, x + across, y + 1.2 * size];
    };
    const boxes = Array.from({ length: 64 }, (_, step) => boxAt(step));
    const [x, y] = taken[taken.push(boxes.find((box) => !taken.some((other) => boxesMeet(box, other))) ?? boxes[0]) - 1];
    return [
      svg("path", { class: "leader", d: `M${anchor.join(" ")}L${x + across / 2} ${y + 0.6 * size}` }),
      svg("rect", { x, y, width: across, height: 1.2 * size }),
      svg("text", { x: x + across / 2, y: y + 0.95 * size, "font-size": size }, label),
    ];
  });
}
