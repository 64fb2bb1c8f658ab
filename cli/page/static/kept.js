// The draft and the character sheet, kept on the device. Whatever replaces one first sets it aside, so that it can
// be had back.

const LARGEST = 2_000_000;
const MOST_EARLIER = 20;

const keeper = () => document.getElementById("keeper");
export const storeName = () => keeper()?.dataset.store;
const say = (words) => keeper()?.querySelector(".problem").replaceChildren(words);
const earlier = (name) => JSON.parse(odds.read(`${name} earlier`) ?? "[]");
// The name of the store whose text was replaced a moment ago.
let replaced = null;

export function keep(name, text) {
  const kept = odds.write(name, name === "sheet" && !text?.trim() ? null : text);
  say(kept ? "" : "This browser will not keep the text. Save the file before you leave.");
}

// Says whether it was done. A file is kept as it came, with its own line ends, so that it is saved the same.
export function replace(name, text, file = null) {
  const old = { text: odds.read(name), file: odds.read(`${name} file`), time: Date.now() };
  if (old.text?.trim() && old.text !== text) {
    const versions = [old, ...earlier(name).filter((version) => version.text !== old.text && version.text !== text)];
    let room = Math.min(versions.length, MOST_EARLIER);
    while (room && !odds.write(`${name} earlier`, JSON.stringify(versions.slice(0, room)))) room -= 1;
    if (!room && !confirm(`This browser has no room to keep the old ${name}. Replace it all the same?`)) return false;
    replaced = name;
  }
  odds.write(`${name} file`, file);
  keep(name, text);
  return true;
}

export function showKept() {
  if (!keeper()) return;
  const versions = earlier(storeName());
  document.getElementById("replaced").hidden = replaced !== storeName();
  document.getElementById("earlier").hidden = !versions.length;
  document.querySelector("#earlier ul").replaceChildren(...versions.map(({ text, file, time }, index) => {
    const title = file ?? (text.match(/^\W*name *= *"(.+)"/m) ?? text.match(/^# +(.+)/m))?.[1] ?? "Untitled";
    const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: `${title.slice(0, 40)}, ${when}` });
    Object.assign(button.dataset, { act: "undo", index });
    const item = document.createElement("li");
    item.append(button);
    return item;
  }));
}

export function download(text, file) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: file }).click();
}

// `shown` gives the text on the page. `settled` waits until the stored text has every change. `changed` is told of a new one.
export function watchKept({ shown, settled, changed }) {
  async function put(text, file) {
    const name = storeName();
    await settled();
    if (!replace(name, text, file)) return;
    if (name === "sheet") odds.write("edits", null);
    showKept();
    changed();
  }

  async function open(file) {
    if (file.size > LARGEST) return say(`${file.name} has more than ${LARGEST.toLocaleString("en")} bytes.`);
    const bytes = await file.arrayBuffer();
    try {
      put(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes), file.name);
    } catch {
      say(`${file.name} is not UTF-8 text. Save it as UTF-8, and open it again.`);
    }
  }

  async function save() {
    const [name, usual] = [storeName(), keeper().dataset.file];
    await settled();
    if (name === "sheet" && odds.read("edits")) return say("Your last changes are not in the file yet. Try again in a moment.");
    download(odds.read(name) ?? shown(), odds.read(`${name} file`) ?? usual);
  }

  addEventListener("change", async ({ target }) => {
    if (target.matches("#keeper [type=file]") && target.files.length) await open(target.files[0]);
    else if (target.id === "start" && target.value) put(target.selectedOptions[0].dataset.text);
    else return;
    target.value = "";
  });
  addEventListener("click", ({ target }) => {
    const { act, index, text } = target.dataset ?? {};
    if (act === "open") keeper().querySelector("[type=file]").click();
    if (act === "save") save();
    if (act === "send") download(text, "rulebook.md");
    if (act === "forget") put(null);
    if (act === "undo") put(earlier(storeName())[index ?? 0].text, earlier(storeName())[index ?? 0].file);
  });
  // Another tab has changed it.
  addEventListener("storage", ({ key }) => keeper() && key === `odds ${odds.root} ${storeName()}` && changed(true));
}
