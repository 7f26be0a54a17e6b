"use strict";
// The table of defects, with its filters. `DEFECTS` come from the worst, with their sizes already in words.

const PAGE_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });
const classLabel = (name) => html("span", {}, swatch(SETTINGS.classes[name]), name);
const gradeLabel = ({ grade }) => (grade ? html("span", { class: `badge ${grade.tone}` }, grade.text) : "");
const statusLabel = ({ status }) => (status === "unreviewed" ? html("span", { class: "flag" }, status) : status);

// From the largest. Pixels can't be compared with millimetres, so they come after them.
function sizeColumn(title, field, order) {
  const compare = ({ [field]: a }, { [field]: b }) => (b[0] ?? -1) - (a[0] ?? -1) || (b[1] ?? -1) - (a[1] ?? -1);
  return { title, order, compare, style: "number", show: (defect) => defect[field][2] };
}

const COLUMNS = [
  {
    title: "No.",
    order: "By number",
    compare: (a, b) => collator.compare(a.number, b.number),
    show: (defect) => html("strong", {}, defect.number),
  },
  { title: "Class", show: (defect) => classLabel(defect.class) },
  SETTINGS.elements.length > 1 && {
    title: "Element",
    order: "By element",
    compare: (a, b) => collator.compare(a.element, b.element),
    style: "name",
    show: (defect) => defect.element,
  },
  DEFECTS.some((defect) => defect.grade) && { title: "Grade", order: "Worst first", compare: () => 0, show: gradeLabel },
  sizeColumn("Max. width", "width", "Widest first"),
  sizeColumn("Length or extent", "reach", "Longest first"),
  sizeColumn("Area", "area", "Largest first"),
  { title: "Status", show: statusLabel },
].filter(Boolean);

const FILTERS = [
  { name: "element", all: "All elements", of: (defect) => defect.element, choices: SETTINGS.elements },
  { name: "class", all: "All classes", of: (defect) => defect.class, choices: Object.keys(SETTINGS.classes) },
  { name: "grade", all: "All grades", of: (defect) => defect.grade.text },
  { name: "status", all: "Any status", of: (defect) => defect.status },
  { name: "change", all: "Any change", of: (defect) => defect.change },
];

function cellOf(column, defect) {
  return html("td", { class: column.style, "data-title": column.title }, column.show(defect));
}

class Register {
  listed = DEFECTS; // those that pass the filters, in the chosen order
  selected = null;
  #page = 0;

  /**
   * @param onChoose Called with the defect of a row that the user chooses.
   * @param onFilter Called when `listed` holds other defects.
   */
  constructor({ onChoose, onFilter }) {
    Object.assign(this, { onChoose, onFilter });
    for (const filter of FILTERS) {
      const choices = filter.choices ?? [...new Set(DEFECTS.map(filter.of).filter(Boolean))];
      const options = [html("option", { value: "" }, filter.all), choices.map((value) => html("option", { value }, value))];
      filter.select = html("select", { id: `filter-${filter.name}`, "aria-label": filter.name }, ...options);
      filter.select.onchange = () => this.#refilter();
      if (choices.length > 1) $("choices").append(filter.select);
    }
    const orders = new Set(["Worst first", ...COLUMNS.map((column) => column.order).filter(Boolean)]);
    fill($("order"), { onchange: () => this.#list() }, [[...orders].map((order) => html("option", {}, order))]);
    $("search").oninput = () => this.#refilter();
    $("previous-page").onclick = () => this.#turnTo(this.#page - 1);
    $("next-page").onclick = () => this.#turnTo(this.#page + 1);
    const headings = COLUMNS.map((column) => html("th", { scope: "col", class: column.style }, this.#heading(column)));
    $("register").append(html("thead", {}, html("tr", {}, headings)), html("tbody"));
    this.#list();
  }

  /** Each filter that is set, in words. */
  get filters() {
    const words = $("search").value.trim();
    const chosen = FILTERS.filter(({ select }) => select.value).map(({ name, select }) => `${name} ${select.value}`);
    return words ? [...chosen, `search “${words}”`] : chosen;
  }

  /** Mark the row of `defect`, or none. Filters that hide it are cleared. Returns the row. */
  select(defect) {
    if (defect && !this.listed.includes(defect)) {
      for (const control of [$("search"), ...FILTERS.map(({ select }) => select)]) control.value = "";
      this.#refilter();
    }
    this.selected = defect;
    const page = defect ? Math.floor(this.listed.indexOf(defect) / PAGE_ROWS) : this.#page;
    if (page !== this.#page) this.#turnTo(page);
    return this.#markRows();
  }

  #heading({ title, order }) {
    const onclick = () => {
      $("order").value = order;
      this.#list();
    };
    return order ? html("button", { onclick, title: order }, title) : title;
  }

  #refilter() {
    this.#list();
    this.onFilter();
  }

  #list() {
    const words = $("search").value.trim().normalize().toLowerCase();
    const textOf = ({ number, note, views }) => [number, note, ...views.flatMap(([index, id]) => [VIEWS[index].name, id])];
    const matches = (defect) => textOf(defect).some((text) => text.normalize().toLowerCase().includes(words));
    // "C1" means that defect, and not C10 to C19 as well.
    const named = DEFECTS.find((defect) => defect.number.toLowerCase() === words);
    this.listed = DEFECTS.filter(
      (defect) =>
        FILTERS.every(({ select, of }) => !select.value || of(defect) === select.value) &&
        (named ? defect === named : !words || matches(defect)),
    );
    const sorting = COLUMNS.find((column) => column.order === $("order").value);
    if (sorting) this.listed.sort(sorting.compare);
    [...$("register").tHead.rows[0].cells].forEach((cell, index) => {
      cell.ariaSort = COLUMNS[index] === sorting ? "other" : null;
    });
    if (!this.listed.includes(this.selected)) this.selected = null;
    this.#turnTo(0);
  }

  #turnTo(page) {
    this.#page = page;
    const first = page * PAGE_ROWS;
    const shown = this.listed.slice(first, first + PAGE_ROWS);
    $("register").tBodies[0].replaceChildren(...shown.map((defect) => this.#row(defect)));
    this.#markRows();
    const range = this.listed.length > PAGE_ROWS ? `${first + 1} to ${first + shown.length} of ` : "";
    const others = this.listed.length < DEFECTS.length ? `, filtered from ${DEFECTS.length.toLocaleString("en")}` : "";
    $("count").textContent = `${range}${plural(this.listed.length, "defect")}${others}`;
    $("previous-page").disabled = first === 0;
    $("next-page").disabled = first + PAGE_ROWS >= this.listed.length;
    $("previous-page").hidden = $("next-page").hidden = !range;
  }

  #row(defect) {
    const handlers = { onclick: () => this.#choose(defect), onkeydown: (event) => this.#key(event, defect) };
    const cells = COLUMNS.map((column) => cellOf(column, defect));
    return html("tr", { class: "row", "data-defect": defect.number, ...handlers }, cells);
  }

  // The table is one stop of the Tab key: its selected row, or else its first.
  #markRows() {
    const rows = [...$("register").querySelectorAll("tr.row")];
    const chosen = rows.find((row) => row.dataset.defect === this.selected?.number);
    for (const row of rows) {
      row.tabIndex = row === (chosen ?? rows[0]) ? 0 : -1;
      row.ariaCurrent = row === chosen ? "true" : null;
    }
    return chosen;
  }

  #choose(defect) {
    this.select(defect).focus({ preventScroll: true });
    this.onChoose(defect);
  }

  // Every other key is left to the browser.
  #key(event, defect) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0, " ": 0 }[event.key];
    if (step === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.#choose(this.listed[this.listed.indexOf(defect) + step] ?? defect);
  }
}
