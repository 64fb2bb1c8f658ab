// The box for a draft or a sheet. It is a plain one until CodeMirror has loaded, and stays so where that cannot be had.

import { keep, showKept, storeName } from "./kept.js";

const frame = () => document.getElementById("editor");
let box, edited, consult;

class Plain {
  constructor(frame) {
    [this.frame, this.area, this.gutter] = [frame, frame.querySelector("textarea"), frame.querySelector(".gutter")];
    this.area.readOnly = false;
    this.area.addEventListener("input", () => typed(this.text));
    this.area.addEventListener("scroll", () => this.show());
  }

  get text() { return this.area.value; }
  set text(text) { this.area.value = text; }

  show() {
    const count = this.text.split("\n").length;
    const faulty = new Set([...document.querySelectorAll(".fault [data-line]")].map((link) => Number(link.dataset.line)));
    const state = `${count} ${[...faulty]}`;
    if (this.gutter.dataset.state !== state) {
      this.gutter.dataset.state = state;
      this.gutter.innerHTML = Array.from({ length: count }, (_, n) => (faulty.has(n + 1) ? `<mark>${n + 1}</mark>` : n + 1)).join("\n");
    }
    this.gutter.scrollTop = this.area.scrollTop;
  }

  goTo(line) {
    const lines = this.text.split("\n");
    const start = lines.slice(0, line - 1).join("\n").length + (line > 1);
    this.area.focus();
    this.area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.area.scrollTo(0, (line - 4) * parseFloat(getComputedStyle(this.area).lineHeight));
  }
}

function typed(text) {
  keep(storeName(), text);
  edited();
  box.show();
}

async function colour(plain) {
  const module = await import("./coloured.js").catch(() => null);
  if (module && box === plain && plain.frame.isConnected) box = new module.Coloured(plain, typed, consult);
  plain.frame.dataset.kind = module ? "coloured" : "plain";
}

export const textShown = () => box.text;

// Called whenever the page or the stored text has changed.
export function showEditor() {
  if (!frame()) return;
  if (box?.frame !== frame()) {
    box?.close?.();
    box = new Plain(frame());
    if (storeName() === "draft") colour(box);
    showKept();
  }
  const kept = odds.read(storeName()) ?? (storeName() === "sheet" ? "" : box.text);
  if (kept.replace(/\r\n?/g, "\n") !== box.text) box.text = kept;
  box.show();
}

// `onEdit` is told of typing. `service` asks the editor service about the draft.
export function watchEditor(onEdit, service) {
  [edited, consult] = [onEdit, service];
  addEventListener("click", (event) => {
    const link = frame() && event.target.closest?.("a[data-line]");
    if (!link) return;
    event.preventDefault();
    frame().closest("details")?.setAttribute("open", "");
    box.goTo(Number(link.dataset.line));
  }, true);
}
