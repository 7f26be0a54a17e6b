// Learning from the reviewed photos, and what the other chores have to say.

import { call, say, sayWhileIdle } from "./api.js";
import { openDialog } from "./dialogs.js";
import { isReviewed } from "./queue.js";
import { inTurn, onChange, poll, session } from "./session.js";

function starter(label, chore) {
  const onclick = (event) => {
    const dialog = event.target.closest("dialog");
    inTurn(async () => {
      await call(chore);
      dialog.close();
      await poll();
    });
  };
  return html("button", { class: "primary", onclick }, label);
}

export function showLearning() {
  const count = [...session.summaries.values()].filter(isReviewed).length;
  const words = [
    "The model can learn this site's false alarms, and classes that you have added. It takes about a second a photo, and you can go on working.",
    `It learns from the photos that are marked as reviewed. You have ${count}; ten are a good start.`,
  ];
  const buttons = count ? [starter("Start learning", "learn")] : [];
  openDialog("Learn", words.map((each) => html("p", {}, each)), { buttons });
}

function showLearned({ title, header, rows, note, remarks, file }) {
  const cells = (tag, row) => html("tr", {}, row.map((cell) => html(tag, {}, cell)));
  const table = html("table", {}, html("thead", {}, cells("th", header)), html("tbody", {}, rows.map((row) => cells("td", row))));
  const parts = [
    html("div", { class: "scroll" }, table),
    html("p", { class: "soft" }, note),
    ...remarks.map((words) => html("p", { class: "warning" }, words)),
    html("p", {}, `The model is in ${file}. If you use it here, it looks at every photo again, and your decisions stand.`),
  ];
  const dialog = openDialog(title, parts, { buttons: [starter("Use it for this survey", "look_again")], kind: "wide" });
  dialog.querySelector("footer").lastChild.focus(); // it opens unasked, and an Enter may be on its way
}

let heard = null; // the number of the last outcome; those from before this tab opened are not told

onChange(() => {
  const { doing, outcome } = session.chore;
  if (!outcome) return;
  sayWhileIdle(doing ? `${doing}…` : "");
  const isNew = heard !== null && outcome.number > heard;
  heard = Math.max(heard, outcome.number);
  if (isNew && outcome.learned) showLearned(outcome.learned);
  else if (isNew) say(outcome.error ?? outcome.said, outcome.error ? "error" : "said");
});
