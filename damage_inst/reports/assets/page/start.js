"use strict";
// Joins the register, the panel and printing.

for (const view of VIEWS) view.defects = [];
for (const defect of DEFECTS) {
  for (const [index, id] of defect.views) VIEWS[index].defects.push([defect, id]);
}

const narrow = matchMedia("(max-width: 1199px)"); // as in report.css

const register = new Register({
  onChoose: (defect) => choose(defect),
  onFilter: () => {
    panel.filter(register.listed, register.filters.length > 0);
    placeDetail(register.select(register.selected));
    printing.prepare();
  },
});
const panel = new Panel({ onPick: (defect, view) => choose(defect, view, false) });
const printing = new Printing(register);

function choose(defect, view, frame) {
  const row = register.select(defect);
  panel.show(defect, view, frame);
  placeDetail(row);
  if (!row) return;
  // The panel sticks to the window while the register is in it, so both are then in sight.
  row.style.scrollMarginTop = narrow.matches ? `${$("panel").offsetHeight + 8}px` : "8px";
  if (narrow.matches) row.nextElementSibling.scrollIntoView({ block: "nearest" });
  row.scrollIntoView({ block: "nearest" });
  const { top, bottom } = $("view").getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) $("panel").scrollIntoView({ block: "nearest" });
}

// In a narrow window the picture takes the top, and the facts stand under their row.
function placeDetail(row) {
  $("register").querySelector("tr.detail")?.remove();
  if (narrow.matches && row) row.after(html("tr", { class: "detail" }, html("td", { colspan: COLUMNS.length }, panel.detail)));
  else $("panel").append(panel.detail);
}

narrow.onchange = () => placeDetail(register.select(register.selected));
for (const link of document.querySelectorAll("a[data-defect]")) {
  const defect = DEFECTS.find(({ number }) => number === link.dataset.defect);
  if (!defect) link.removeAttribute("href");
  else link.onclick = (event) => {
    event.preventDefault();
    $("defects").scrollIntoView();
    choose(defect);
    register.select(defect).focus({ preventScroll: true });
  };
}
panel.filter(DEFECTS, false);
printing.prepare();
