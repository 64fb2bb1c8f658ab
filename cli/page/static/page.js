// Runs before anything is drawn. A served page works without scripts; with them, answers follow the inputs.
"use strict";

const odds = {
  // The top of the site, which may be a subfolder.
  root: document.currentScript.src.replace(/-\/static\/.*$/, ""),
  loadedAt: location.href,
  // A page's path from there, however its host spells it.
  pathOf: (url) => new URL(url).pathname.slice(new URL(odds.root).pathname.length - 1).replace(/(\/index\.html|\/)$/, "") || "/",
  // The packed rules in a link, and the id that it points to: `#rules=PACKED&ID`, or just `#ID`.
  fragmentOf(url) {
    const [, rules, id] = new URL(url).hash.match(/^#?(?:rules=([\w-]*)&?)?(.*)/);
    return { rules, id };
  },

  // Storage throws where a browser blocks it, or is full. Sites on one host each keep their own.
  read(name) {
    try { return odds.unsaved[name] ?? localStorage.getItem(`odds ${odds.root} ${name}`); } catch { return null; }
  },
  unsaved: {},
  write(name, text) {
    try {
      delete odds.unsaved[name];
      localStorage[text === null ? "removeItem" : "setItem"](`odds ${odds.root} ${name}`, text);
    } catch {
      odds.unsaved[name] = text;
    }
    return !(name in odds.unsaved);
  },

  // Whether a page, as its host gave it, is for other inputs, another sheet or another draft than this visitor's.
  isStale(page) {
    const uses = page.documentElement.dataset.uses.split(" ");
    const keys = [...new URLSearchParams(location.search).keys()].filter((key) => !/^utm_|clid$/.test(key));
    const given = { address: keys.length > 0, shared: Boolean(odds.fragmentOf(location.href).rules) };
    return uses.some((name) => name && (given[name] ?? odds.read(name) !== null));
  },
};

document.documentElement.classList.add("js");
document.documentElement.classList.toggle("stale", odds.isStale(document));
try { document.documentElement.dataset.theme = localStorage.theme ?? ""; } catch {}

const loaded = import("./main.js");
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
Promise.all([loaded, parsed]).then(([main]) => main.start());
