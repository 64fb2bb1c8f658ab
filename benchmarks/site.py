"""`python -m benchmarks.site`: the published site's download, and its speed in Chromium.

Needs playwright, Chromium, and what `odds publish` needs. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import gzip
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.measuring import ROOT, UNIT, Bench

_ASKED = "research/?int=58&art=2&crystals=3"
_INTS = range(40, 70)
_RETURNS = 5
_SETTLING = range(1, 40)
"""Changes that are not timed. For a while after it starts, the browser is still optimising the engine's code."""
_MEGABYTES, _IMPORTS, _NATIVE = 15, 5, 5
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Notes when an answer for the address is first shown, and stops the clock of the downloads there.
_WATCH = """new MutationObserver(() => {
  const root = document.documentElement;
  if (root?.dataset.engine !== "ready" || root.classList.contains("stale")) return;
  root.dataset.answered ??= Date.now() + " " + performance.now();
}).observe(document, { subtree: true, attributeFilter: ["class", "data-engine"] })"""
_ASK = """
import odds, time
book, began = odds.load("mages-in-black"), time.perf_counter()
book.ask("research", int=value, art=2, crystals=3)
took = time.perf_counter() - began
"""
_CHANGE = """(value) => new Promise((resolve) => {
  const [field, answer] = ["field-int", "answer"].map((id) => document.getElementById(id));
  const began = performance.now();
  const done = () => answer.hasAttribute("aria-busy") || resolve(performance.now() - began);
  new MutationObserver(done).observe(answer, { attributes: true });
  field.value = value;
  field.dispatchEvent(new InputEvent("input", { bubbles: true }));
})"""


class _Files(SimpleHTTPRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        file = Path(self.translate_path(self.path))
        self.server.asked.append((time.time(), file / "index.html" if file.is_dir() else file))


@contextmanager
def _hosted(folder: Path) -> Iterator[ThreadingHTTPServer]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def _first_answer(page: Page, url: str) -> list[float]:
    """Its time of day, and how long after the visit began it came. Both in seconds."""
    page.goto("about:blank")
    page.goto(url)
    times = page.wait_for_selector("html[data-answered]").get_attribute("data-answered") or ""
    return [float(one) / 1000 for one in times.split()]


def _native(value: int) -> float:
    scope = {"value": value}
    exec(_ASK, scope)
    return scope["took"]


def measured(site: Path, chromium: str, profile: Path) -> Iterator[tuple[str, str, str, float, float]]:
    """Each row's name, its figure, what that is set against, and the number to hold to its target."""
    with _hosted(site) as server, sync_playwright() as driver:
        browser = driver.chromium.launch_persistent_context(profile, executable_path=chromium, args=_QUIET)
        browser.set_default_timeout(300_000)
        browser.add_init_script(_WATCH)
        page, url = browser.new_page(), f"http://127.0.0.1:{server.server_port}/{_ASKED}"
        answered, cold = _first_answer(page, url)
        files = [file for asked, file in server.asked if asked < answered]
        size = sum(min(file.stat().st_size, len(gzip.compress(file.read_bytes(), 6))) for file in files) / 1e6
        name = "Download before the first live answer, compressed"
        yield name, f"{size:.1f} MB, answered after {cold:.1f} s", "", size, _MEGABYTES

        page.wait_for_selector("html[data-offline]")
        # The two are timed in turn, so that whatever else the machine does weighs on both.
        pairs = [
            (_first_answer(page, url)[1], Bench(1, 60, False).process(*UNIT).seconds())
            for _ in range(_RETURNS)
        ]
        back, unit = map(median, zip(*pairs, strict=True))
        yield (
            "First live answer on a return visit",
            f"{back:.2f} s",
            f"`import sympy` {unit:.2f} s",
            back / unit,
            _IMPORTS,
        )

        (worker,) = page.workers
        for value in _SETTLING:
            page.evaluate(_CHANGE, value)
        times = [
            (
                worker.evaluate("(code) => python.runPython(code)", f"value = {value}{_ASK}took"),
                page.evaluate(_CHANGE, value) / 1000,
                _native(value),
            )
            for value in _INTS
        ]
        *ours, native = map(median, zip(*times, strict=True))
        against = f"native `Rulebook.ask` {native * 1000:.1f} ms"
        for part, took in zip(
            ("the library's answer", "from the keystroke to the new page"), ours, strict=True
        ):
            yield (
                f"A changed input of `research`: {part}",
                f"{took * 1000:.0f} ms",
                against,
                took / native,
                _NATIVE,
            )
        browser.close()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.site", description=__doc__)
    parser.add_argument("--site", type=Path, metavar="DIR", help="the bundled rulebooks, already published")
    site = parser.parse_args().site
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        parser.error("Chromium is not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        if not site:
            site = Path(folder, "site")
            subprocess.run(
                [sys.executable, "-m", "cli", "publish", site], cwd=ROOT, stdout=sys.stderr, check=True
            )
        rows = list(measured(site, chromium, Path(folder, "profile")))
    print("| The published site | Measured | Against | Target |\n|---|---|---|---|")
    for name, ours, against, figure, target in rows:
        held = f"{figure:.1f}x, at most {target}x" if against else f"{target} MB"
        print(f"| {name} | {ours} | {against or '-'} | {held}: {'met' if figure <= target else 'MISSED'} |")
    return int(any(figure > target for *_, figure, target in rows))


if __name__ == "__main__":
    sys.exit(main())
