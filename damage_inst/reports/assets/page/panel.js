"use strict";
// The photo or map beside the register, and the facts of the selected defect.

const MISSING =
  "Files of this picture are missing. The page needs the folders that came with it: unpack all of a ZIP file " +
  "first, or ask the sender for the whole report.";

// The file's own name comes first, so that long folders can't crowd it out.
function viewTitle({ title, name }) {
  const cut = name.lastIndexOf("/");
  return [`${title}: ${name.slice(cut + 1)}`, cut > 0 && name.slice(0, cut)].filter(Boolean).join(" · ");
}

class Panel {
  #view = null;
  #views = VIEWS; // those that the filters leave
  #wanted = new Set(DEFECTS);
  #defect = null;
  #detail = $("detail"); // held here, as it leaves the document with the row that it stands under
  #tiles = [];

  /** @param onPick Called with a defect that the user picks in the picture, or null on turning to another. */
  constructor({ onPick }) {
    this.onPick = onPick;
    this.viewer = new Viewer($("view"), {
      inPage: true,
      onPick: (shape) => shape && onPick(shape.defect, this.#view),
      onMissing: (href) => href === pictureOf(this.#view) && this.#sayMissing(),
    });
    $("views").onchange = () => this.#turnTo(this.#views[$("views").selectedIndex]);
    $("previous-view").onclick = () => this.#turnTo(this.#views.at($("views").selectedIndex - 1));
    $("next-view").onclick = () => this.#turnTo(this.#views[$("views").selectedIndex + 1] ?? this.#views[0]);
    $("zoom-in").onclick = () => this.viewer.zoomBy(1.5);
    $("zoom-out").onclick = () => this.viewer.zoomBy(1 / 1.5);
    $("fit").onclick = () => this.viewer.fit();
    $("outlines").onchange = () => $("view").classList.toggle("bare", !$("outlines").checked);
  }

  get detail() {
    return this.#detail;
  }

  /** Show only the defects `listed`. If they are `filtered`, offer only the pictures that hold one. */
  filter(listed, filtered) {
    this.#wanted = new Set(listed);
    const holding = VIEWS.filter((view) => view.defects.some(([defect]) => this.#wanted.has(defect)));
    this.#views = filtered && holding.length ? holding : VIEWS;
    $("views").replaceChildren(...this.#views.map((view) => html("option", {}, viewTitle(view))));
    const first = listed.length ? VIEWS[listed[0].views[0][0]] : VIEWS[0];
    const view = this.#views.includes(this.#view) ? this.#view : first;
    if (view) this.show(this.#wanted.has(this.#defect) ? this.#defect : null, view, false);
  }

  /** Show `view`, with `defect` selected in it if there is one; with `frame`, zoom to that. */
  async show(defect, view = VIEWS[defect.views[0][0]], frame = true) {
    this.#defect = defect;
    if (view !== this.#view) this.#open(view);
    $("views").selectedIndex = this.#views.indexOf(view);
    this.#describe(defect, view);
    const outlines = await outlinesOf(view);
    if (view !== this.#view || defect !== this.#defect) return;
    if (!outlines) this.#sayMissing();
    const shapes = shapesFor(view, outlines, this.#wanted);
    const shape = shapes.find((each) => each.defect === defect);
    this.viewer.overlay.replaceChildren(svg("path", { class: "masked", d: outlines?.masked || null }));
    this.viewer.setShapes(shapes);
    this.viewer.select(shape?.id ?? null, { frame });
    if (shape?.profile?.length) this.#chart(shape.profile, defect);
  }

  #turnTo(view) {
    this.onPick(null, view);
  }

  async #open(view) {
    this.#view = view;
    this.#tiles = [];
    $("missing").hidden = true;
    const legend = (view.legend ?? []).map(([colour, text]) => html("span", { class: "key" }, swatch(colour), text));
    $("view-remarks").replaceChildren(...legend, view.remarks);
    const whole = { href: pictureOf(view) };
    this.viewer.overlay.replaceChildren();
    this.viewer.show({ size: view.size, pictures: () => [whole, ...this.#tiles] });
    const tiles = await tilesOf(view);
    if (view !== this.#view) return;
    if (!tiles) this.#sayMissing();
    this.#tiles = tiles ?? [];
    this.viewer.select(this.viewer.selected); // draws again
  }

  #sayMissing() {
    $("missing").textContent = MISSING;
    $("missing").hidden = false;
  }

  #describe(defect, view) {
    if (!defect) {
      const star = DEFECTS.some(({ status }) => status === "unreviewed") ? " An asterisk marks an unreviewed one." : "";
      this.#detail.replaceChildren(html("p", { class: "footnote" }, `Choose a row or an outline to see a defect.${star}`));
      return;
    }
    const facts = [...defect.facts, ...(defect.note ? [["Note", defect.note]] : [])];
    const views = [...new Set(defect.views.map(([index]) => VIEWS[index]))];
    const button = (each) =>
      html("button", { "aria-pressed": each === view, onclick: () => this.show(defect, each) }, each.title);
    const finding = view.shapes ? null : view.defects.find(([each]) => each === defect)?.[1];
    const title = [html("strong", {}, defect.number), classLabel(defect.class), gradeLabel(defect), statusLabel(defect)];
    this.#detail.replaceChildren(
      html("p", { class: "title" }, title.map((part) => html("span", {}, part)), html("small", {}, finding)),
      html("dl", {}, facts.map(([name, text]) => html("div", {}, html("dt", {}, name), html("dd", {}, text)))),
      views.length > 1 ? html("p", { class: "title" }, views.map(button)) : "",
    );
  }

  #chart(profile, defect) {
    const [unit, mm] = defect.area[0] == null ? ["px", 1] : SETTINGS.widthUnit;
    const branches = profile.map((branch) => branch.map(([along, width]) => [along, width / mm]));
    this.#detail.querySelector(".profile")?.remove();
    this.#detail.append(profileChart(branches, unit));
  }
}
