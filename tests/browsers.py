"""Real browsers for the tests, which are skipped where there is none."""

import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
expect = playwright.expect

_PATIENCE = 120_000
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def _on_path(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")


@contextlib.contextmanager
def chromium():
    program = _on_path("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=_PATIENCE)
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=_QUIET) as browser,
    ):
        yield browser


@contextlib.contextmanager
def watched(browser, url, **options):
    """A page that fails its test on a script's error, a dialog, a breach of the policy or a request to elsewhere."""
    faults = []
    with browser.new_context(base_url=url, **options) as context:
        context.set_default_timeout(_PATIENCE)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        context.on(
            "request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or faults.append(sent.url)
        )
        yield page
    assert not faults


def settle(page):
    """Waits until the page shows all of the answer for its address."""
    page.wait_for_selector("html[data-started]:not(.stale) #answer:not([aria-busy], :has(.unfinished))")


def until(page, expression):
    """Playwright's own way to wait would need `eval`, which the page's policy forbids."""
    deadline = time.monotonic() + _PATIENCE / 1000
    while not page.evaluate(expression):
        assert time.monotonic() < deadline, expression
        page.wait_for_timeout(30)


def figure(page):
    return page.locator("#answer .figure:visible").first


@contextlib.contextmanager
def hosted(folder, bare=None):
    """A plain file server, with its address in `url`. `stop()` takes it off the network.

    With `bare`, the path of a site's `404.html`, it gives that for anything but a file, as an object store does.
    """

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            if not bare or os.path.isfile(self.translate_path(self.path)):
                return super().do_GET()
            self.send_response(404)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(bare.read_bytes())

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.stop = lambda: (server.shutdown(), server.server_close())
        try:
            yield server
        finally:
            server.shutdown()


class Firefox:
    """A little of a playwright page, over WebDriver BiDi: playwright drives only its own build of Firefox."""

    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": (sent := next(self._ids)), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(_PATIENCE / 1000))).get("id") != sent:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def evaluate(self, function, argument):
        call = f"({function})({json.dumps(argument)}).then(JSON.stringify)"
        done = self._send(
            "script.evaluate", expression=call, target={"context": self._context}, awaitPromise=True
        )
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return json.loads(done["result"].get("value", "null"))


@contextlib.contextmanager
def firefox(profile):
    program = _on_path("firefox", "firefox-esr")
    client = pytest.importorskip("websockets.sync.client", reason="Firefox is driven through websockets")
    profile.mkdir()
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            threading.Thread(target=process.stderr.read, daemon=True).start()
            with client.connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
