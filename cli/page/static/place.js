// The reader's place and focus, which outlast the findings' arrival and a reload after an edit.

const KEY = `odds ${odds.root} place`;
const LINES = ".prose :is(h2, h3, h4, h5, h6, p, li, tr, .block > code):not(.finding *, #findings *, .notes)";
const STOPS = 'main :is(a[href], input, select, summary, [tabindex="0"], .finding)';

// An edit moves lines, so an element is known by its text and its section, and by a count only among its twins.
function named(selector) {
  const [names, counts] = [new Map(), new Map()];
  let section = "";
  for (const element of document.querySelectorAll(`${selector}, .prose [id^=about-]`)) {
    if (element.id.startsWith("about-")) section = element.id;
    const name = `${section} ${element.textContent}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    names.set(element, `${counts.get(name)} ${name}`);
  }
  return names;
}

const byName = (selector) => new Map([...named(selector)].map(([element, name]) => [name, element]));

export function place() {
  const lines = [...named(LINES)].map(([line, name]) => ({ name, top: line.getBoundingClientRect().top }));
  const first = lines.findIndex(({ top }) => top >= 0);
  // Several, in case the first are the very ones that are edited.
  const near = [...lines.slice(first, first + 20), ...lines.slice(0, first).slice(-20).reverse()];
  return { path: location.pathname, lines: scrollY ? near : [], focus: named(STOPS).get(document.activeElement) };
}

export function returnTo({ lines, focus }) {
  if (focus && document.activeElement === document.body) focusOn(byName(STOPS).get(focus));
  const now = byName(LINES);
  const line = lines.find(({ name }) => now.has(name));
  if (line) scrollBy(0, now.get(line.name).getBoundingClientRect().top - line.top);
}

function focusOn(element) {
  if (element?.tabIndex < 0) element.tabIndex = -1;
  element?.focus({ preventScroll: true });
}

// Shows what the address points to, and says whether the page has it. A heading also answers to GitHub's name for it.
export function reveal() {
  let { id } = odds.fragmentOf(location.href);
  try { id = decodeURIComponent(id); } catch {}
  const target = document.getElementById(id) ?? document.getElementById(`about-${id}`);
  document.querySelector(".target")?.classList.remove("target");
  if (!target) return false;
  target.classList.add("target");
  for (let folded = target.closest("details"); folded; folded = folded.parentElement.closest("details")) folded.open = true;
  target.scrollIntoView();
  focusOn(target);
  return true;
}

// Where the reader is, for an entry in the history.
const folds = () => [...document.querySelectorAll("main details")];
export const position = () => ({ top: scrollY, open: folds().map((fold) => fold.open) });

export function resume({ top, open }) {
  if (open?.length === folds().length) folds().forEach((fold, index) => (fold.open = open[index]));
  scrollTo(0, top);
}

export function beforeReload() {
  try {
    const kept = JSON.parse(sessionStorage.getItem(KEY));
    const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    return reloaded && kept?.path === location.pathname && (kept.lines.length || kept.focus) ? kept : null;
  } catch {
    return null;
  }
}

// A page that says only that the rulebook cannot be read has no place of its own, so the last one is kept.
addEventListener("pagehide", () => {
  try { if (document.querySelector(".prose, [data-live]")) sessionStorage.setItem(KEY, JSON.stringify(place())); } catch {}
});
