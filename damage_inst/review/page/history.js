// Every edit of the survey, from any tab and any day, each with its own undo.

import { call } from "./api.js";
import { openDialog } from "./dialogs.js";
import { inTurn, open, revisit, session } from "./session.js";

export async function showHistory(remark = "Undoing one edit leaves the others standing.") {
  const rows = html("tbody");
  const here = html("input", { type: "checkbox", onchange: () => inTurn(() => load(null)) });
  const older = html("button", { type: "button" }, "Show older edits");
  const parts = [
    html("p", { class: "soft" }, remark),
    html("label", { class: "check" }, here, "This photo only"),
    html("div", { class: "scroll" }, html("table", {}, rows)),
  ];
  const dialog = openDialog("History", parts, { buttons: [older], kind: "wide" });
  await load(null);

  async function load(before) {
    const { steps, more } = await call("steps", { photo: here.checked ? session.photo.id : null, before });
    if (before === null) rows.replaceChildren();
    rows.append(...steps.map(row));
    if (!rows.children.length) rows.append(html("tr", {}, html("td", {}, "There are no edits yet.")));
    older.hidden = !more;
    older.onclick = () => inTurn(() => load(steps.at(-1).step));
  }

  function row({ step, words, photo, finding, time, undone }) {
    const what = html("td", {}, words);
    const toggle = html("button", { type: "button", onclick: () => inTurn(turn) });
    const goThere = () => {
      dialog.close();
      inTurn(() => open(photo, finding));
    };
    const name = session.photos.get(photo)?.name;
    const where = name ? html("button", { type: "button", class: "link", onclick: goThere }, name) : "a photo that is gone";
    const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

    async function turn() {
      await revisit(undone ? "redo" : "undo", step, { show: false });
      undone = !undone;
      mark();
    }

    function mark() {
      what.classList.toggle("undone", undone);
      toggle.textContent = undone ? "Redo" : "Undo";
    }

    mark();
    return html("tr", {}, html("td", { class: "soft" }, when), what, html("td", {}, where), html("td", {}, toggle));
  }
}
