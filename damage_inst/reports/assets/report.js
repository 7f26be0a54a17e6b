"use strict";
// The totals and the defect table.

const PAGE_ROWS = 200;
const PHOTOS_READY_TO_PRINT = 60; // more than this wait for the print button

for (const photo of PHOTOS) {
  photo.defects = photo.rows.map((row) => {
    const defect = Object.fromEntries(SETTINGS.fields.map((field, index) => [field, row[index]]));
    return Object.assign(defect, { photo, element: photo.element });
  });
}
const DEFECTS = PHOTOS.flatMap((photo) => photo.defects);
const ELEMENTS = [...new Set(PHOTOS.map((photo) => photo.element))];
const SEVERITY = new Map(SETTINGS.grades.map(([, grade, , level]) => [grade, level]));
const severity = (grade) => (grade ? (SEVERITY.get(grade) ?? -1) : -2);
const GRADES = [...new Set(DEFECTS.map((defect) => defect.grade).filter(Boolean))].sort(
  (a, b) => severity(a) - severity(b) || a.localeCompare(b),
);
const state = { sort: null, descending: false, page: 0, photo: PHOTOS[0], selected: null };
const viewer = new Viewer((defect) => select(defect, false));

// Numbers

const formats = [0, 1, 2].map((digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }));
const number = (value) => formats[value >= 100 ? 0 : value >= 10 ? 1 : 2].format(value);
const plural = (count, noun) => `${formats[0].format(count)} ${noun}${count === 1 ? "" : "s"}`;
const millimetres = (defect, measure) => defect[measure === "area" ? "area_mm2" : `${measure}_mm`];

function size(defect, measure) {
  const [mm, px] = [millimetres(defect, measure), defect[`${measure}_px`]];
  if (px == null) return measure.startsWith("width") && defect.width_note ? "unknown" : "";
  const bound = defect[`${measure}_is_bound`] ? "≤ " : "";
  const doubt = defect[`${measure}_uncertainty_${mm == null ? "px" : "mm"}`];
  const plusMinus = doubt == null ? "" : ` ± ${mm == null ? formats[1].format(doubt) : number(doubt)}`;
  if (mm == null) return `${bound}${formats[measure.startsWith("width") ? 1 : 0].format(px)}${plusMinus} px`;
  return measure === "area" ? `${number(mm / 100)} cm²` : `${bound}${number(mm)}${plusMinus} mm`;
}

// Millimetres and pixels are never added together.
function total(defects, measure) {
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const known = defects.filter((defect) => defect[`${measure}_px`] != null);
  const scaled = known.map((defect) => millimetres(defect, measure)).filter((mm) => mm != null);
  const unscaled = known.filter((defect) => millimetres(defect, measure) == null).map((defect) => defect[`${measure}_px`]);
  const mm = sum(scaled);
  const metric = measure !== "area" ? `${number(mm / 1000)} m` : mm < 1e6 ? `${number(mm / 100)} cm²` : `${number(mm / 1e6)} m²`;
  return [scaled.length && metric, unscaled.length && `${formats[0].format(sum(unscaled))} px`].filter(Boolean).join(" + ");
}

// Tables

function className(name) {
  return html("span", {}, html("span", { class: "swatch", style: `background: ${SETTINGS.classes[name]}` }), name);
}

function badge(grade, reason) {
  const level = SEVERITY.get(grade);
  const tone = level == null ? "" : level === 0 && !grade.startsWith("at least") ? "low" : level < 1 ? "middle" : "high";
  return grade ? html("span", { class: `grade ${tone}`, title: reason }, grade) : "";
}

function drawTable(table, columns, items, { heading = (column) => column.title, row = () => ({}) } = {}) {
  const body = html("tbody");
  for (const item of items) {
    body.append(html("tr", row(item), columns.map((column) => html("td", { class: column.style }, column.show(item)))));
  }
  const order = (column) => (column === state.sort ? (state.descending ? "descending" : "ascending") : null);
  const titles = columns.map((column) => html("th", { class: column.style === "number" ? "number" : null, "aria-sort": order(column) }, heading(column)));
  table.replaceChildren(html("thead", {}, html("tr", {}, titles)), body);
}

// Defects with a scale sort apart from those without, whose pixels can't be compared with millimetres.
const sizeColumn = (title, measure) => ({
  title,
  style: "number",
  show: (defect) => size(defect, measure),
  key: (defect) => millimetres(defect, measure) ?? (defect[`${measure}_px`] == null ? null : -1 / defect[`${measure}_px`]),
});
const COLUMNS = [
  { title: "Photo", style: "name", show: (d) => html("span", { title: d.photo.name }, d.photo.name), key: (d) => d.photo.name },
  { title: "Id", style: "id", show: (d) => d.id, key: (d) => d.id },
  { title: "Class", show: (d) => className(d.class), key: (d) => d.class },
  SETTINGS.graded && { title: "Grade", show: (d) => badge(d.grade, d.reason), key: (d) => (d.grade ? severity(d.grade) : null) },
  sizeColumn("Max width", "width_max"),
  sizeColumn("Length", "length"),
  sizeColumn("Area", "area"),
  DEFECTS.some((d) => d.score != null) && { title: "Score", style: "number", show: (d) => d.score?.toFixed(2), key: (d) => d.score },
].filter(Boolean);

function drawTotals() {
  const card = (title, figure, note) => html("div", { class: "panel" }, title, html("strong", {}, formats[0].format(figure)), html("small", {}, note));
  const amount = (defects) => total(defects, "length") || total(defects, "area") || "none found";
  const classes = Object.keys(SETTINGS.classes);
  $("cards").replaceChildren(
    card("Photos", PHOTOS.length, `${new Set(DEFECTS.map((defect) => defect.photo)).size} with findings`),
    ...classes.map((name) => {
      const own = DEFECTS.filter((defect) => defect.class === name);
      return card(className(name), own.length, amount(own));
    }),
  );
  const byElement = new Map(ELEMENTS.map((element) => [element, []]));
  for (const defect of DEFECTS) byElement.get(defect.element).push(defect);
  const groups = [...byElement].flatMap(([element, all]) => {
    const found = classes.map((name) => ({ name, defects: all.filter((d) => d.class === name) })).filter((g) => g.defects.length);
    return (found.length ? found : [{ defects: [] }]).map((group, index) => ({ ...group, element: index ? "" : element || "Unassigned" }));
  });
  const count = (defects) => (defects.length ? formats[0].format(defects.length) : "–");
  drawTable(
    $("totals"),
    [
      { title: "Element", style: "name", show: (g) => html("strong", {}, ELEMENTS.join("") || !g.element ? g.element : "All photos") },
      { title: "Class", show: (g) => (g.name ? className(g.name) : "no findings") },
      { title: "Count", style: "number", show: (g) => count(g.defects) },
      ...GRADES.map((grade) => ({ title: badge(grade), style: "number", show: (g) => count(g.defects.filter((d) => d.grade === grade)) })),
      { title: "Length", style: "number", show: (g) => total(g.defects, "length") },
      { title: "Area", style: "number", show: (g) => total(g.defects, "area") },
    ],
    groups,
  );
}

function listed() {
  const words = $("search").value.trim().toLowerCase();
  const wanted = ["element", "class", "grade"].map((field) => [field, $(`filter-${field}`).value]).filter(([, value]) => value);
  const defects = DEFECTS.filter(
    (defect) =>
      wanted.every(([field, value]) => defect[field] === value) &&
      (!words || `${defect.photo.name} ${defect.id}`.toLowerCase().includes(words)),
  );
  if (!state.sort) return defects;
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b) * (state.descending ? -1 : 1);
  return defects
    .map((defect) => [state.sort.key(defect), defect])
    .sort(([a], [b]) => (a == null || b == null ? (a == null) - (b == null) : compare(a, b)))
    .map(([, defect]) => defect);
}

function sortBy(column) {
  state.descending = column === state.sort ? !state.descending : column.style === "number" || column.title === "Grade";
  state.sort = column;
  turnTo(0);
}

function turnTo(page) {
  const defects = listed();
  state.page = Math.max(Math.min(page, Math.ceil(defects.length / PAGE_ROWS) - 1), 0);
  const first = state.page * PAGE_ROWS;
  const shown = defects.slice(first, first + PAGE_ROWS);
  drawTable($("defects"), COLUMNS, shown, {
    heading: (column) => html("button", { onclick: () => sortBy(column) }, column.title),
    row: (defect) => ({
      class: defect === state.selected ? "selected" : null,
      "data-id": defect.id,
      tabindex: 0,
      onclick: () => select(defect, true),
      onkeydown: (event) => event.key === "Enter" && select(defect, true),
    }),
  });
  $("count").textContent = (defects.length > PAGE_ROWS ? `${first + 1} to ${first + shown.length} of ` : "") + plural(defects.length, "defect");
  $("previous-page").disabled = first === 0;
  $("next-page").disabled = first + PAGE_ROWS >= defects.length;
}

// The photo and the selected defect

function select(defect, focus) {
  state.selected = defect;
  for (const row of $("defects").tBodies[0].rows) row.classList.toggle("selected", row.dataset.id === defect?.id);
  drawPhoto(defect?.photo ?? state.photo, focus);
}

function showPhoto(index) {
  state.photo = PHOTOS[(index + PHOTOS.length) % PHOTOS.length];
  select(null, false);
}

async function drawPhoto(photo, focus) {
  const defect = state.selected;
  state.photo = photo;
  $("photo").selectedIndex = PHOTOS.indexOf(photo);
  $("scale").textContent = [photo.scale ?? "No scale", photo.finest].filter(Boolean).join(" · ");
  const shape = await viewer.show(photo, photo.defects, defect, focus);
  if (defect !== state.selected) return;
  if (!defect) {
    $("detail").replaceChildren(html("p", { class: "note" }, "Choose a row or an outline to see that defect."));
    return;
  }
  const facts = Object.entries({ length: "Length", width_mean: "Mean width", width_max: "Max width", spacing: "Spacing", extent: "Extent", area: "Area" })
    .filter(([measure]) => size(defect, measure))
    .map(([measure, title]) => `${title} ${size(defect, measure)}`);
  if (defect.direction_deg != null) facts.push(`${Math.round(defect.direction_deg)}° from level`);
  const title = html("strong", {}, className(defect.class), " ", html("span", { class: "id" }, defect.id));
  $("detail").replaceChildren(
    html("div", { class: "bar" }, title),
    html("p", {}, facts.join(" · ")),
    defect.width_note ? html("p", { class: "note" }, `Width: ${defect.width_note}.`) : "",
    defect.reason ? html("p", {}, badge(defect.grade), ` ${defect.reason}`) : "",
    shape?.profile.length ? profileChart(shape.profile, defect.area_mm2 == null ? "px" : "mm") : "",
  );
}

// Printing

function drawPrintedTable() {
  const defects = listed();
  const all = DEFECTS.length;
  $("print-filter").textContent = defects.length < all ? `Filtered: ${defects.length} of ${plural(all, "defect")}.` : "";
  drawTable($("print-defects"), COLUMNS, defects);
}

async function drawPrintedPhotos() {
  const photos = new Set(listed().map((defect) => defect.photo));
  const figures = await Promise.all([...photos].map(printedPhoto));
  $("print-photos").replaceChildren(...(figures.length ? [html("h2", {}, "Photos with findings"), ...figures] : []));
}

async function printedPhoto(photo) {
  const shapes = await shapesOf(photo);
  const [width, height] = photo.size;
  const kept = photo.defects.filter((defect) => shapes[defect.id]);
  const line = Math.max(width, height) / 500;
  const paths = kept.map((d) => svg("path", { d: shapes[d.id].outline, fill: "none", stroke: SETTINGS.classes[d.class], "stroke-width": line }));
  const image = svg("image", { width, height, preserveAspectRatio: "none" });
  await new Promise((done) => fill(image, { onload: done, onerror: done, href: `${photo.data}.jpg` }, []));
  const caption = html("figcaption", {}, html("strong", {}, photo.name), ` · ${plural(kept.length, "defect")} · ${photo.scale ?? "no scale"}`);
  return html("figure", {}, svg("svg", { viewBox: `0 0 ${width} ${height}` }, image, paths), caption);
}

// Start

function drawAll() {
  drawTotals();
  turnTo(state.page);
  drawPhoto(state.photo, false);
  preparePhotosIfFew();
}

function preparePhotosIfFew() {
  if (PHOTOS.length <= PHOTOS_READY_TO_PRINT) drawPrintedPhotos();
  else $("print-photos").replaceChildren();
}

function start() {
  const refilter = () => {
    turnTo(0);
    preparePhotosIfFew();
  };
  for (const [field, values] of Object.entries({ element: ELEMENTS.filter(Boolean), class: Object.keys(SETTINGS.classes), grade: GRADES })) {
    fill($(`filter-${field}`), { onchange: refilter }, [values.map((value) => html("option", { value }, value))]).hidden = !values.length;
  }
  $("search").oninput = refilter;
  $("previous-page").onclick = () => turnTo(state.page - 1);
  $("next-page").onclick = () => turnTo(state.page + 1);
  fill($("photo"), { onchange: () => showPhoto($("photo").selectedIndex) }, [PHOTOS.map((photo) => html("option", {}, photo.name))]);
  $("previous-photo").onclick = () => showPhoto($("photo").selectedIndex - 1);
  $("next-photo").onclick = () => showPhoto($("photo").selectedIndex + 1);
  for (const name of Object.keys(SETTINGS.classes)) {
    const onchange = (event) => {
      viewer.hidden[event.target.checked ? "delete" : "add"](name);
      drawPhoto(state.photo, false);
    };
    $("layers").append(html("label", {}, html("input", { type: "checkbox", checked: "", onchange }), " ", className(name)));
  }
  $("print").onclick = () => drawPrintedPhotos().then(() => window.print());
  window.onbeforeprint = drawPrintedTable;
  const unscaled = PHOTOS.filter((photo) => !photo.scale).length;
  $("unscaled").textContent = unscaled ? `Without a scale, and so in pixels and ungraded: ${plural(unscaled, "photo")}.` : "";
  if (SETTINGS.graded) {
    const columns = [
      { title: "Class", show: ([name]) => className(name) },
      { title: "Grade", show: ([, grade]) => badge(grade) },
      { title: "When", style: "name", show: ([, , reason]) => reason },
    ];
    drawTable($("rule"), columns, SETTINGS.grades);
  }
  drawAll();
}

start();
