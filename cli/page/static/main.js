// What the reader does, and the browser's history. Links are followed in place, so that a loaded engine stays loaded.

import { ask, cancel, connect } from "./asking.js";
import { showEditor, watchEditor } from "./editor.js";
import { changedEarly, makeRoom, showAddress, step, withField } from "./fields.js";
import { beforeReload, returnTo, reveal } from "./place.js";

const root = document.documentElement;
const [EDITING, ONE_WORD, QUICK] = [400, 1200, 150];

let address = odds.loadedAt;
let shownPath = odds.pathOf(address);
let visits = 0;
// The last change of a field: { name, text, time, answered }.
let edit = null;
// While the address bar is behind `address`: { isStep, timer }.
let owed = null;

const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const engineOf = (page) => page.querySelector("meta[name=engine]")?.content;
const bare = (url) => url.split("#")[0];
// In the workbench, `odds.page` does the work of a path.
const pageOf = (url) => `${odds.pathOf(url)} ${new URL(url).searchParams.get("odds.page")}`;

// Writing the history costs a browser more than most answers do, so a quick answer goes first.
function record(url, isStep) {
  address = url;
  owed ??= { timer: setTimeout(writeHistory, QUICK) };
  owed.isStep ||= isStep;
}

function writeHistory() {
  if (owed) remember(owed.isStep ? "pushState" : "replaceState", null, address);
  oweNothing();
}

function oweNothing() {
  clearTimeout(owed?.timer);
  owed = null;
}

// Safari refuses more than a few of these in a second.
function remember(how, state, url) {
  try { history[how](state, "", url); } catch {}
}

function refresh(options) {
  const asked = edit;
  const settle = (url) => {
    if (asked) asked.answered = true;
    const settled = Object.assign(new URL(address), { search: new URL(url).search }).href;
    if (settled !== address) record(settled, false);
    writeHistory();
  };
  return ask(address, { settle, ...options });
}

// Each settled question is a step of the history. The keystrokes of one value are one step, and a mistake is none.
function changed(control, goesOn) {
  if (!shownPath) return; // this page is on its way out
  const [text, time] = [control.value, performance.now()];
  const sameWord = edit?.name === control.name && time - edit.time < ONE_WORD && goesOn(edit.text, text);
  const isStep = !edit || (edit.answered && !sameWord);
  const next = withField(address, control);
  makeRoom(control);
  if (next !== bare(address)) {
    record(next, isStep);
    edit = { name: control.name, text, time };
  }
  visits += 1;
  refresh({ typing: control.type === "text" && control });
}

// Takes over a page that the host has just given.
function arrive(stale, early = []) {
  root.classList.toggle("stale", stale);
  for (const locked of document.querySelectorAll("fieldset:disabled")) locked.disabled = false;
  showEditor(true);
  for (const control of early) record(withField(address, control), false);
  writeHistory();
  if (stale || early.length) showAddress(address);
  const where = visits ? null : beforeReload();
  if (where) returnTo(where);
  const wanted = where ? () => returnTo({ ...where, lines: [] }) : !reveal() && reveal;
  if (stale || early.length || document.querySelector("[data-unfinished]")) refresh({ wanted, typing: document.activeElement });
}

// Shows the page that the address bar now names.
async function follow(from, top) {
  const mine = (visits += 1);
  [address, edit] = [location.href, null];
  oweNothing();
  const samePath = shownPath === odds.pathOf(address);
  const isFixed = odds.site && !root.dataset.uses.includes("address");
  if (samePath && (isFixed || bare(from) === bare(address))) return reveal() || scrollTo(0, top ?? 0);
  if (samePath) {
    if (pageOf(from) === pageOf(address)) showAddress(address);
    await refresh({ wanted: reveal });
    if (mine === visits && top === undefined && !location.hash) bringIntoView(pageOf(from) === pageOf(address));
    return;
  }
  cancel();
  shownPath = null;
  root.classList.add("stale");
  const page = await fetch(address).then(async (response) => parse(await response.text()), () => null);
  if (mine !== visits) return;
  // After a new edition is published, its prose must not stand over this engine's rules.
  if (!page?.querySelector("main") || engineOf(page) !== engineOf(document)) return location.reload();
  for (const part of ["header", "main"]) document.querySelector(part).replaceWith(page.querySelector(part));
  document.title = page.title;
  shownPath = odds.pathOf(address);
  root.dataset.uses = page.documentElement.dataset.uses;
  document.querySelector("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  arrive(odds.isStale(page));
  if (top !== undefined) scrollTo(0, top);
}

function bringIntoView(samePage) {
  const part = document.querySelector(samePage ? "#answer" : ".pane");
  if (part?.getBoundingClientRect().top < 0) part.scrollIntoView();
}

function go(url) {
  const from = address;
  writeHistory();
  remember("replaceState", { top: scrollY });
  remember(url === address ? "replaceState" : "pushState", null, url);
  follow(from);
}

function switchTheme() {
  const dark = (root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  root.dataset.theme = dark ? "light" : "dark";
  try { localStorage.theme = root.dataset.theme; } catch {}
}

function clicked(event) {
  const { target } = event;
  if (target.id === "theme") switchTheme();
  if (target.dataset.act === "stop") cancel("stopped");
  if (target.dataset.act === "again") refresh();
  if (target.dataset.step) {
    const input = target.parentElement.querySelector("input");
    step(input, Number(target.dataset.step));
    changed(input, () => false);
  }
  const link = target.closest("a[href]");
  const plain = !(event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
  if (!plain || !link?.href.startsWith(odds.root) || link.target) return;
  event.preventDefault();
  go(link.href);
}

function submitted(event) {
  event.preventDefault();
  const form = event.target;
  if (form.hasAttribute("data-live")) return refresh();
  // A field named "action" would hide the form's property of that name.
  go(new URL(`${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`, address).href);
}

function pressed(event) {
  const by = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!by || event.target.dataset.low === undefined) return;
  event.preventDefault();
  step(event.target, event.shiftKey ? 10 * by : by);
  changed(event.target, () => event.repeat);
}

function typed(event) {
  if (!event.target.name || !event.target.form?.hasAttribute("data-live")) return;
  const oneKey = (before, now) => now.slice(0, -1) === before || before.slice(0, -1) === now;
  changed(event.target, (before, now) => event.target.type === "text" && (event.data ?? "").length < 2 && oneKey(before, now));
}

export async function start() {
  await connect();
  addEventListener("click", clicked);
  addEventListener("submit", submitted);
  addEventListener("keydown", pressed);
  addEventListener("input", typed);
  addEventListener("popstate", ({ state }) => follow(address, state?.top ?? (location.hash ? undefined : 0)));
  watchEditor(() => refresh({ delay: EDITING }));
  const now = location.href;
  const hasMoved = bare(now) !== bare(address); // by Back or Forward, before there was anything to hear it
  if (!hasMoved) address = now;
  arrive(root.classList.contains("stale"), hasMoved ? [] : changedEarly());
  if (hasMoved) follow(address);
  root.dataset.started = "";
}
