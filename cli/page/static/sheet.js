// The character's form. A change is stored at once and sent with every request, until Python has written it into the
// sheet's text. So none is lost by leaving the page while the engine is still loading.

import { keep } from "./kept.js";

const form = () => document.getElementById("sheet-form");
const pending = () => JSON.parse(odds.read("edits") ?? "{}");
let added = null;

// Says whether this control is the form's.
export function noteEdit(control) {
  if (!form()?.contains(control)) return false;
  const { adds, removes, empty } = control.dataset;
  const [key, text] = adds ? [control.value, adds] : removes ? [removes, ""] : [control.name, control.value || (empty ?? "")];
  if (adds) [added, control.value] = [key, ""];
  if (key) odds.write("edits", JSON.stringify({ ...pending(), [key]: text }));
  return true;
}

// After a page has been drawn for this request.
export function takeSheet(request) {
  if (!form()) return;
  if (request.edits && request.edits === odds.read("edits") && request.sheet === odds.read("sheet")) {
    keep("sheet", form().dataset.text);
    odds.write("edits", null);
  }
  const field = added && document.getElementById(`field-${added}`);
  if (field?.localName === "input") field.select();
  if (field) added = null;
}
