// What the reader does, and the browser's history. Links are followed in place, so that a loaded engine stays loaded.

import { ask, cancel, connect, consult, unlock } from "./asking.js";
import { showEditor, textShown, watchEditor } from "./editor.js";
import { changedEarly, makeRoom, showAddress, step, withField } from "./fields.js";
import { replace, watchKept } from "./kept.js";
import { beforeReload, position, resume, returnTo, reveal } from "./place.js";
import { noteEdit } from "./sheet.js";
import { fitTables } from "./tables.js";

const root = document.documentElement;
const [EDITING, ONE_WORD, QUICK, AT_REST] = [400, 1200, 150, 400];

let address = odds.loadedAt;
let shownPath = odds.pathOf(address);
let visits = 0;
// The last change of a field: { name, text, time, answered }.
let edit = null;
// While the address bar is behind `address`: { isStep, timer }.
let owed = null;

const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const engineOf = (page) => page.querySelector("meta[name=engine]")?.content;
// An address without the id that it points to. The rules in a link are part of what it asks.
const bare = (url) => url.replace(/(#rules=[\w-]*).*|#.*/, "$1");
// In the workbench, `odds.page` does the work of a path.
const pageOf = (url) => `${odds.pathOf(url)} ${new URL(url).searchParams.get("odds.page")}`;

// The pages made from a link's rules lead to each other, and each address keeps those rules.
function carried(url) {
  const [{ rules }, { rules: own, id }] = [address, url].map(odds.fragmentOf);
  return rules && !own && odds.pathOf(url) === odds.pathOf(address) ? `${url.split("#")[0]}#rules=${rules}${id && `&${id}`}` : url;
}

// Writing the history costs a browser more than most answers do, so a quick answer goes first.
function record(url, isStep) {
  address = url;
  owed ??= { timer: setTimeout(writeHistory, QUICK) };
  owed.isStep ||= isStep;
}

function writeHistory() {
  if (owed) remember(owed.isStep ? "pushState" : "replaceState", position(), address);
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
  if (noteEdit(control)) return refresh({ typing: control.type === "text" && control });
  const [text, time] = [control.value, performance.now()];
  const sameWord = edit?.name === control.name && time - edit.time < ONE_WORD && goesOn(edit.text, text);
  const isStep = !edit || (edit.answered && !sameWord);
  const next = carried(withField(address, control));
  makeRoom(control);
  if (next !== bare(address)) {
    record(next, isStep);
    edit = { name: control.name, text, time };
  }
  visits += 1;
  refresh({ typing: control.type === "text" && control });
}

// Takes over a page that the host has just given. `left` is where the reader was on it, if they are coming back.
function arrive(stale, early, left) {
  root.classList.toggle("stale", stale);
  // A stored sheet is not in the form that the host gives, which therefore stays locked until it is.
  if (!stale || !document.getElementById("sheet-form")) unlock(document);
  // Likewise the host's workbench answers for the starter, and not for a stored draft.
  document.querySelector(".bench .pane")?.classList.toggle("other", odds.read("draft") !== null);
  showEditor();
  fitTables();
  for (const control of early) record(carried(withField(address, control)), false);
  writeHistory();
  if (stale || early.length) showAddress(address);
  const where = visits ? null : beforeReload();
  if (where) returnTo(where);
  const wanted = where ? () => returnTo({ ...where, lines: [] }) : placing(left);
  const isPlaced = !where && wanted();
  if (stale || early.length || document.querySelector("[data-unfinished]")) {
    refresh({ wanted: (stale || !isPlaced) && wanted, typing: document.activeElement });
  }
}

// Goes back to where the reader was, or else to what the address points to. Says whether the page is ready for that.
const placing = (left) => (left ? () => resume(left) || !document.querySelector(".unfinished") : reveal);

// Shows the page that the address bar now names.
async function follow(from, left) {
  const mine = (visits += 1);
  [address, edit] = [location.href, null];
  oweNothing();
  const samePath = shownPath === odds.pathOf(address);
  const isFixed = odds.site && !root.dataset.uses.includes("address");
  if (samePath && (isFixed || bare(from) === bare(address))) return placing(left)() || left || scrollTo(0, 0);
  if (samePath) {
    if (pageOf(from) === pageOf(address)) showAddress(address);
    if (odds.fragmentOf(from).rules !== odds.fragmentOf(address).rules) root.classList.add("stale");
    await refresh({ wanted: placing(left) });
    if (mine === visits && !left && !odds.fragmentOf(address).id) bringIntoView(pageOf(from) === pageOf(address));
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
  for (const link of document.querySelectorAll(".foot a")) link.href = page.querySelector(".foot a").getAttribute("href");
  document.title = page.title;
  shownPath = odds.pathOf(address);
  root.dataset.uses = page.documentElement.dataset.uses;
  document.querySelector("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  arrive(odds.isStale(page), [], left);
}

function bringIntoView(samePage) {
  const part = document.querySelector(samePage ? "#answer" : ".pane");
  if (part?.getBoundingClientRect().top < 0) part.scrollIntoView();
}

function go(url) {
  const from = address;
  writeHistory();
  if (shownPath) remember("replaceState", position());
  remember(url === address ? "replaceState" : "pushState", null, url);
  follow(from);
}

// So that Forward, too, returns to where the reader was.
let resting;
function scrolled() {
  clearTimeout(resting);
  const isBusy = () => owed || !shownPath || document.querySelector(".stale, [aria-busy]");
  resting = setTimeout(() => isBusy() || remember("replaceState", position()), AT_REST);
}

// The inputs in the address were for the old draft.
function replaced(inAnotherTab) {
  showEditor();
  if (!inAnotherTab && odds.pathOf(address) === "/-/workbench") record(address.split(/[?#]/)[0], false);
  refresh();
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
  if (target.dataset.act === "copy" && replace("draft", target.dataset.text)) go(document.getElementById("to-workbench").href + location.search);
  if (target.dataset.removes) changed(target);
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
  if (!form.hasAttribute("action") || form.hasAttribute("data-live")) return refresh();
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
  const { name, form } = event.target;
  if (form?.getAttribute("id") !== "sheet-form" && !(name && form?.hasAttribute("data-live"))) return;
  const oneKey = (before, now) => now.slice(0, -1) === before || before.slice(0, -1) === now;
  changed(event.target, (before, now) => event.target.type === "text" && (event.data ?? "").length < 2 && oneKey(before, now));
}

export async function start() {
  await connect();
  addEventListener("click", clicked);
  addEventListener("submit", submitted);
  addEventListener("keydown", pressed);
  addEventListener("input", typed);
  addEventListener("scroll", scrolled);
  addEventListener("popstate", ({ state }) => follow(address, state));
  // For a link that is copied, or opened in a new tab.
  for (const kind of ["contextmenu", "auxclick", "click"]) {
    addEventListener(kind, ({ target }) => {
      const link = target.closest("a[href]");
      if (link?.href.startsWith(odds.root) && carried(link.href) !== link.href) link.href = carried(link.href);
    }, true);
  }
  watchEditor(() => refresh({ delay: EDITING }), consult);
  watchKept({ shown: textShown, settled: () => document.getElementById("sheet-form") && odds.read("edits") && refresh(), changed: replaced });
  const now = location.href;
  const hasMoved = bare(now) !== bare(address); // by Back or Forward, before there was anything to hear it
  if (!hasMoved) address = now;
  arrive(root.classList.contains("stale"), hasMoved ? [] : changedEarly(), history.state);
  if (hasMoved) follow(address);
  root.dataset.started = "";
}
