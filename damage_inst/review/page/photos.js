// The list of photos: to go to one, and to give many their element.

import { Refusal } from "./api.js";
import { openDialog } from "./dialogs.js";
import { isReviewed, visitPhoto, waitingIn } from "./queue.js";
import { act, inTurn, session } from "./session.js";

export function showPhotos() {
  const ticked = new Set([session.photo.id]);
  let listed = [];
  let lastTicked = 0; // its place in the list, from which Shift ticks a range

  const search = html("input", { type: "search", placeholder: "Name or element", "aria-label": "Find photos", oninput: draw });
  const all = html("input", { type: "checkbox", onchange: () => tick(listed, all.checked) });
  const list = html("div", { class: "scroll" });
  const element = html("input", { placeholder: "Element, such as Pier 2", "aria-label": "Element" });
  const save = html("button", { class: "primary", onclick: () => inTurn(setElement) });
  const head = html("p", { class: "choices" }, search, html("label", {}, all, "Tick all that are listed"));
  const dialog = openDialog("Photos", [head, list], { buttons: [element, save], kind: "wide" });
  search.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (listed.length) goTo(listed[0].id);
  };
  draw();
  list.querySelector(".current")?.scrollIntoView({ block: "center" });

  function goTo(id) {
    dialog.close();
    inTurn(() => visitPhoto(id));
  }

  // Only what is listed counts as ticked, so that no photo is changed unseen.
  function chosen() {
    return listed.map(({ id }) => id).filter((id) => ticked.has(id));
  }

  function tick(photos, isTicked) {
    for (const { id } of photos) {
      if (isTicked) ticked.add(id);
      else ticked.delete(id);
    }
    list.querySelectorAll("input").forEach((box, place) => (box.checked = ticked.has(listed[place].id)));
    const count = chosen().length;
    all.checked = count > 0 && count === listed.length;
    save.textContent = `Set for ${count} ${count === 1 ? "photo" : "photos"}`;
  }

  function row({ id, name }, place) {
    const summary = session.summaries.get(id);
    const onclick = (event) => {
      const from = event.shiftKey ? lastTicked : place;
      tick(listed.slice(Math.min(from, place), Math.max(from, place) + 1), event.target.checked);
      lastTicked = place;
    };
    const waiting = summary ? waitingIn(summary).length : 0;
    const state = isReviewed(summary) ? "reviewed" : waiting ? `${waiting} waiting` : "";
    return html(
      "div",
      { class: id === session.photo.id ? "photo-row current" : "photo-row" },
      html("input", { type: "checkbox", "aria-label": name, onclick }),
      html("button", { type: "button", class: "link", onclick: () => goTo(id) }, name),
      html("span", { class: "soft" }, summary?.element ?? ""),
      state ? html("span", { class: `pill ${state}` }, state) : null,
    );
  }

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const words = ({ id, name }) => `${name}\n${session.summaries.get(id)?.element ?? ""}`.toLowerCase();
    listed = [...session.photos.values()].filter((photo) => words(photo).includes(wanted));
    list.replaceChildren(...listed.map(row));
    tick([], true);
  }

  async function setElement() {
    if (!chosen().length) throw new Refusal("Tick some photos first.");
    await act({ kind: "elements", photos: chosen(), element: element.value.trim() || null });
    dialog.close();
  }
}
