// Everything works without this script. With it, answers follow the inputs as they change.
"use strict";

const root = document.documentElement;
root.classList.add("js");

// Storage throws where a browser blocks it; the theme then lasts for one page.
try { root.dataset.theme = localStorage.theme ?? ""; } catch {}

function switchTheme() {
  const dark = (root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  root.dataset.theme = dark ? "light" : "dark";
  try { localStorage.theme = root.dataset.theme; } catch {}
}

let asking = null;
let pause = 0;

// Fetches the page at an address, and takes from it the parts that depend on the inputs.
async function refresh(address) {
  asking?.abort();
  const mine = (asking = new AbortController());
  const answer = document.getElementById("answer");
  answer.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(address, { signal: mine.signal });
    adopt(new DOMParser().parseFromString(await response.text(), "text/html"));
  } catch {
    if (mine.signal.aborted) return;
    const message = "The server cannot be reached. Is odds serve still running?";
    for (const part of document.querySelectorAll("form ~ #answer, #summary")) part.textContent = message;
  }
  answer.removeAttribute("aria-busy");
}

function adopt(page) {
  for (const part of document.querySelectorAll("[data-fresh]")) {
    part.replaceChildren(...(page.getElementById(part.id)?.childNodes ?? []));
  }
  for (const field of document.querySelectorAll("form [id][name]")) {
    field.setAttribute("aria-invalid", page.getElementById(field.id)?.hasAttribute("aria-invalid") ?? false);
  }
  document.title = page.title;
  const address = page.getElementById("answer")?.dataset.address;
  if (address) history.replaceState(null, "", address);
}

// The server holds each request for a while, and the prose is left alone until the findings are there.
async function awaitFindings() {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  if (page.querySelector("[data-unfinished]")) return setTimeout(awaitFindings, 500);
  const lines = [...document.querySelectorAll(".prose [id]")];
  const inView = lines.find((line) => line.getBoundingClientRect().top >= 0);
  const top = inView?.getBoundingClientRect().top;
  adopt(page);
  if (scrollY && inView) scrollBy(0, (document.getElementById(inView.id)?.getBoundingClientRect().top ?? top) - top);
}

function ask(form, delay) {
  clearTimeout(pause);
  // A field named "action" would hide the form's property of that name.
  const action = form.getAttribute("action");
  pause = setTimeout(() => refresh(`${action}?${new URLSearchParams(new FormData(form))}`), delay);
}

// A long range needs the room of the − and + buttons.
function makeRoom(input) {
  input.closest(".entry")?.classList.toggle("long", input.value.length > 5);
}

function step(input, by) {
  const [low, high] = [Number(input.dataset.low), Number(input.dataset.high)];
  const now = parseInt(input.value || input.placeholder, 10);
  input.value = Number.isNaN(now) ? low : Math.min(high, Math.max(low, now + by));
  makeRoom(input);
  ask(input.form, 80);
}

addEventListener("input", ({ target }) => {
  makeRoom(target);
  if (target.closest("[data-live]")) ask(target.form, target.type === "text" ? 250 : 0);
});

addEventListener("submit", (event) => {
  if (!event.target.hasAttribute("data-live")) return;
  event.preventDefault();
  ask(event.target, 0);
});

addEventListener("click", ({ target }) => {
  if (target.id === "theme") switchTheme();
  if (target.dataset?.step) step(target.parentElement.querySelector("input"), Number(target.dataset.step));
});

addEventListener("keydown", (event) => {
  const by = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!by || event.target.dataset?.low === undefined) return;
  event.preventDefault();
  step(event.target, event.shiftKey ? 10 * by : by);
});

addEventListener("DOMContentLoaded", () => {
  if (document.querySelector("[data-unfinished]")) awaitFindings();
});
