// Getting the page for an address, from the server or from the engine, and showing it. The last request wins.

import { showEditor } from "./editor.js";
import { showWritten } from "./fields.js";
import { morph } from "./morph.js";
import { place, returnTo } from "./place.js";
import { Server } from "./server.js";
import { takeSheet } from "./sheet.js";
import { status } from "./status.js";
import { fitTables } from "./tables.js";

// Milliseconds before an old answer is dimmed, before a mistake is pointed out to someone who is typing, and before
// work counts as slow.
const [DIM, TYPING, SLOW, AGAIN] = [250, 600, 700, 2000];

const root = document.documentElement;
const answer = () => document.getElementById("answer");

let backend, asking, position;

export async function connect() {
  backend = odds.site ? new (await import("./engine.js")).Engine(status) : new Server();
}

// What the editor service says of a draft, or null.
export async function consult(query, draft) {
  let found = null;
  const hear = ({ kind, text }) => kind === "page" && (found = JSON.parse(text));
  await backend.ask({ address: `/-/editor?${new URLSearchParams(query)}`, draft }, new AbortController().signal, hear).catch(() => {});
  return found;
}

function requestFor(address) {
  const [path, request] = [odds.pathOf(address), { address: odds.pathOf(address) + new URL(address).search }];
  position = document.querySelector("[data-position]")?.dataset.position ?? position;
  if (path === "/-/shared") return { ...request, shared: odds.fragmentOf(address).rules };
  if (path === "/-/workbench") return { ...request, draft: odds.read("draft"), position };
  return { ...request, sheet: odds.read("sheet"), edits: odds.read("edits") };
}

// A host gives a form locked where only this script can answer for it.
export function unlock(page) {
  for (const locked of page.querySelectorAll("fieldset[disabled]")) locked.disabled = false;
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
  let request;

  function draw(page, whole) {
    const where = document.querySelector(".prose") && place();
    unlock(page);
    for (const part of ["header", "main"]) morph(document.querySelector(part), page.querySelector(part));
    document.title = page.querySelector("title").textContent;
    showWritten(typing === document.activeElement && typing);
    takeSheet(request);
    showEditor();
    root.classList.remove("stale");
    fitTables();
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
    const wait = typing && page.querySelector(".fault, .advice .problem:not(:empty)") ? began + TYPING - performance.now() : 0;
    if (wait > 0) later(() => draw(page, kind === "page"), wait);
    else draw(page, kind === "page");
  }

  // While the findings are awaited, the prose is not out of date.
  const polling = answer().matches(".rules[data-unfinished]") && !document.querySelector(".pane");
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
    request = requestFor(address);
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
