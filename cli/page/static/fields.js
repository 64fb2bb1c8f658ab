// A form's fields, and the address that holds them. Only a field that was touched goes into the address.

const controls = () => [...document.querySelectorAll("main :is(input, select)[name]")];
const isTicked = (control) => control.type === "radio" || control.type === "checkbox";

// What the page itself says that a control holds.
function written(control) {
  if (isTicked(control)) return control.defaultChecked;
  if (control.localName === "input") return control.defaultValue;
  return (control.querySelector("[selected]") ?? control.options[0])?.value;
}

const held = (control) => (isTicked(control) ? control.checked : control.value);

function put(control, value) {
  if (held(control) !== value) control[isTicked(control) ? "checked" : "value"] = value;
  makeRoom(control);
}

// A long range needs the room of the − and + buttons.
export function makeRoom(input) {
  input.closest(".entry")?.classList.toggle("long", input.value.length > 5);
}

// Those that were changed before this script had loaded.
export const changedEarly = () => controls().filter((control) => held(control) !== written(control));

export function showWritten(except) {
  for (const control of controls()) put(control, control === except ? held(control) : written(control));
}

// Until the page for an address arrives, its fields can at least show what the address says.
export function showAddress(address) {
  const query = new URL(address).searchParams;
  for (const control of controls().filter(({ form }) => form?.hasAttribute("data-live"))) {
    const given = query.getAll(control.name);
    const twins = controls().filter((other) => other.name === control.name);
    if (!given.length) put(control, control.dataset.default ?? written(control));
    else put(control, isTicked(control) ? given.includes(control.value) : (given[twins.indexOf(control)] ?? ""));
  }
}

export function withField(address, control) {
  const url = new URL(address);
  const values = new FormData(control.form).getAll(control.name);
  while (values.length && !values.at(-1).trim()) values.pop();
  if (values.length === 1) url.searchParams.set(control.name, values[0]);
  else {
    url.searchParams.delete(control.name);
    for (const value of values) url.searchParams.append(control.name, value);
  }
  url.hash = "";
  return url.href.replace(/%2C/g, ",").replace(/%2F/g, "/");
}

export function step(input, by) {
  const [low, high] = [Number(input.dataset.low), Number(input.dataset.high)];
  const now = parseInt((input.value || input.placeholder).replace(/,(?=\d{3}\b)/g, ""), 10);
  input.value = Number.isNaN(now) ? low : Math.min(high, Math.max(low, now + by));
}
