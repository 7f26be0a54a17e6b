// Dialogs, and the small forms that are asked in them.

import { complain, Refusal } from "./api.js";

/** Open a dialog with a title, `children` and a row of `buttons`. It leaves the page when it is closed. */
export function openDialog(title, children, { buttons = [], kind = null, closeWord = "Close" } = {}) {
  const close = html("button", { type: "button", onclick: () => dialog.close() }, closeWord);
  const complaint = html("p", { class: "warning complaint", role: "alert" });
  const form = html("form", {}, html("h2", {}, title), children, complaint, html("footer", {}, buttons, close));
  form.onsubmit = (event) => event.preventDefault();
  const dialog = html("dialog", { class: kind, "aria-label": title }, form);
  dialog.onclose = () => {
    dialog.remove();
    if (!document.querySelector("dialog")) $("stage").focus();
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Ask for some values, and resolve to whether they were taken. The dialog stays open if `save` is refused.
 * @param fields [{label, value, type, choices}]; the types are "text", "lines", "number" and "check".
 * @param save Called with their values in order. An empty number is null.
 */
export function ask(title, fields, save, remark = null) {
  const inputs = fields.map(inputFor);
  const rows = fields.map(({ label, type, choices }, index) =>
    type === "check"
      ? html("label", { class: "check" }, inputs[index], label)
      : html("label", { class: "field" }, label, inputs[index], choices && datalist(choices)),
  );
  const button = html("button", { class: "primary" }, "Save");
  const words = remark && html("p", { class: "soft" }, remark);
  const dialog = openDialog(title, [words, ...rows], { buttons: [button], closeWord: "Cancel" });
  inputs[0].select();
  dialog.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      await save(...fields.map((field, index) => valueOf(field, inputs[index])));
      dialog.close("saved");
    } catch (error) {
      complain(error);
    }
    button.disabled = false;
  };
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "saved")));
}

function inputFor({ type, value, choices }) {
  if (type === "check") return html("input", { type: "checkbox" });
  if (type !== "lines") {
    return html("input", { value, inputmode: type === "number" ? "decimal" : null, list: choices && "choices" });
  }
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.querySelector("button").click();
  };
  return html("textarea", { rows: 3, onkeydown }, value ?? "");
}

const datalist = (choices) => html("datalist", { id: "choices" }, choices.map((value) => html("option", { value })));

function valueOf({ type }, input) {
  if (type === "check") return input.checked;
  const text = input.value.trim();
  if (type !== "number") return text;
  if (!text) return null;
  // A decimal comma is taken, except where it could as well mark thousands.
  if (/^[1-9]\d{0,2},\d{3}$/.test(text)) throw new Refusal(`Write “${text}” with a decimal point, or with no comma.`);
  const number = /^\d*[.,]?\d+$/.test(text) ? Number(text.replace(",", ".")) : 0;
  if (!number) throw new Refusal(`“${text}” is not a number above zero.`);
  return number;
}
