// Getting the page for an address, from the server or from the engine, and showing it. The last request wins.

import { showEditor } from "./editor.js";
import { showWritten } from "./fields.js";
import { morph } from "./morph.js";
import { place, returnTo } from "./place.js";
import { Server } from "./server.js";
import { status } from "./status.js";

// Milliseconds before an old answer is dimmed, before a mistake is pointed out to someone who is typing, and before
// work counts as slow.
const [DIM, TYPING, SLOW, AGAIN] = [250, 600, 700, 2000];

const root = document.documentElement;
const answer = () => document.getElementById("answer");

let backend, asking;

export async function connect() {
  backend = odds.site ? new (await import("./engine.js")).Engine(status) : new Server();
}

export function cancel(reason) {
  asking?.abort(reason);
  status.working("");
}

// `typing` is the field whose text must be left alone. `wanted` looks for something that is not yet on the page,
// and says whether it has come.
export async function ask(address, { typing, wanted, delay = 0, settle } = {}) {
  cancel();
  const { signal } = (asking = new AbortController());
  const began = performance.now();
  const later = (work, time) => setTimeout(() => signal.aborted || work(), time);
  let drawn = false;
  let finished = false;

  function draw(page, whole) {
    const where = document.querySelector(".prose") && place();
    for (const part of ["header", "main"]) morph(document.querySelector(part), page.querySelector(part));
    document.title = page.querySelector("title").textContent;
    showWritten(typing === document.activeElement && typing);
    showEditor(false);
    root.classList.remove("stale");
    drawn = true;
    if (where) returnTo(where);
    if (wanted && wanted()) wanted = null;
    if (whole && answer().dataset.address) settle?.(new URL(answer().dataset.address, address).href);
    if (whole && answer().hasAttribute("data-unfinished")) later(() => ask(address, { wanted }), 500);
  }

  function show({ kind, text }) {
    if (signal.aborted) return;
    if (kind === "progress") return status.working(`Working: ${text}`);
    // A template is as inert as a document of its own, and far cheaper.
    const page = Object.assign(document.createElement("template"), { innerHTML: text }).content;
    const wait = typing && page.querySelector(".fault") ? began + TYPING - performance.now() : 0;
    if (wait > 0) later(() => draw(page, kind === "page"), wait);
    else draw(page, kind === "page");
  }

  // While the findings are awaited, the prose is not out of date.
  const polling = answer().matches(".rules[data-unfinished]") && !document.querySelector(".editor");
  if (!polling) {
    answer().setAttribute("aria-busy", "true");
    // Not by a delayed transition, for which the browser would draw frames while the engine works.
    later(() => answer().hasAttribute("aria-busy") && answer().classList.add("dim"), DIM);
    if (!backend.ready) root.classList.add("stale");
    later(() => {
      if (finished) return;
      if (!drawn) root.classList.add("stale");
      status.working("Working");
    }, delay + SLOW);
  }
  try {
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
    signal.throwIfAborted();
    const request = { address: odds.pathOf(address) + new URL(address).search, sheet: odds.read("sheet") };
    if (document.querySelector("[data-store=draft]")) request.draft = odds.read("draft");
    await backend.ask(request, signal, show);
  } catch (error) {
    if (signal.aborted && signal.reason !== "stopped") return;
    giveUp(signal.aborted ? "Stopped." : error.message, drawn || polling);
    if (polling) later(() => ask(address, { wanted }), AGAIN);
  }
  finished = true;
  if (asking.signal === signal) status.working("");
}

// What was drawn for this request stays. Anything older is for other inputs, and goes.
function giveUp(message, keep) {
  const note = document.createElement("p");
  const again = Object.assign(document.createElement("button"), { type: "button", textContent: "Try again" });
  again.dataset.act = "again";
  note.className = "unfinished fault";
  note.setAttribute("role", "alert");
  note.append(keep ? `${answer().matches(".rules") ? "The rules are not checked yet" : "Not finished"}. ${message} ` : `${message} `, again);
  const unfinished = keep && document.querySelector(".unfinished");
  if (unfinished) unfinished.textContent === note.textContent || unfinished.replaceWith(note);
  else answer().replaceChildren(note);
  answer().removeAttribute("aria-busy");
  answer().classList.remove("dim");
  document.getElementById("summary")?.replaceChildren(message);
  root.classList.remove("stale");
}
