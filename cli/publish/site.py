"""Every file of a published site. Pages are written with their default answers and their findings."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Callable, Iterator
from hashlib import sha256
from importlib import resources
from urllib.parse import unquote

from markupsafe import Markup

from cli.page import library, views
from cli.page.address import CHARACTER, LICENCES, MANUAL, ROLL, SHARED, WORKBENCH, question_link, rules_link
from cli.page.books import Fixed
from cli.page.checking import check
from cli.page.rendering import render
from cli.page.visit import Request
from cli.publish import licences, packs
from cli.publish.folder import NOT_FOUND
from cli.publish.links import file_of, relative
from cli.publish.runtime import Files, Runtime, scripts_of

_POLICY = Markup(
    '<meta http-equiv="Content-Security-Policy" content="'
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; worker-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'\">\n"
)
_HEAD = Markup('<meta name="engine" content="{}">\n<script src="/-/static/hire.js"></script>\n')
_OFFLINE = "offline.js"
"""At the top of the site, since a service worker looks after its own folder and those below."""


def build(source: Fixed, runtime: Runtime, say: Callable[[str], None]) -> Files:
    """In an order in which no file comes before one that it needs."""
    packed = packs.packs(runtime, source)
    named = {name: f"-/engine/{name}-{packs.digest(data)}.bin" for name, data in packed.items()}
    scripts = _static("cli.page.static") | _static("cli.publish.static") | scripts_of(runtime.editor)
    not_found = _not_found(scripts.pop("missing.js").decode())
    offline = scripts.pop(_OFFLINE)
    static = f"-/static/{packs.digest(*scripts.values())}/"
    parts = licences.parts_of(runtime)
    pages = {**dict(_pages(source, say)), LICENCES: render("licences.html", static=True, parts=parts).html}
    for part, lack in (
        ("numpy", "the largest games get no answer"),
        ("CodeMirror", "the workbench has a plain box"),
    ):
        if not any(carried.name.startswith(part) for carried in parts):
            say(f"warning: this copy of the runtime has no {part}, so {lack}")
    edition = packs.digest(static.encode(), offline, *packed.values(), *map(str.encode, pages.values()))
    engine = {
        "edition": edition,
        "first": packs.FIRST,
        "rehearsed": list(packs.ON_DEMAND),
        "packs": {name: {"file": named[name], "size": len(data)} for name, data in packed.items()},
        "image": f"-/engine/image-{packs.digest(static.encode(), *packed.values())}",
    }
    head = _HEAD.format(json.dumps(engine))
    kept = {
        "edition": edition,
        "pages": [file_of(path) for path in pages],
        "files": [static + name for name in scripts],
        "engine": [*named.values(), engine["image"]],
    }
    return {
        **{named[name]: data for name, data in packed.items()},
        **{static + name: data for name, data in scripts.items()},
        **{file_of(part.link): part.text for part in parts if part.text},
        **{
            unquote(file_of(path)): relative(_with_head(html, head), path, static).encode()
            for path, html in pages.items()
        },
        NOT_FOUND: not_found,
        _OFFLINE: f"const SITE = {json.dumps(kept)};\n".encode() + offline,
        ".nojekyll": b"",  # or GitHub Pages leaves out a name that starts with `_`
    }


def _with_head(html: str, head: str) -> str:
    """A static host sends no policy, so the page states its own, before it loads anything."""
    return html.replace("<title>", f"{_POLICY}<title>", 1).replace("</head>", f"{head}</head>", 1)


def _not_found(script: str) -> bytes:
    """A host gives it at any depth, from where no relative link is sure to work. So it holds its own script."""
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return render("missing.html", script=Markup(script), digest=digest).html.encode()


def _static(package: str) -> Files:
    files = sorted(resources.files(package).iterdir(), key=lambda file: file.name)
    return {file.name: file.read_bytes() for file in files if file.name.endswith((".js", ".css"))}


def _pages(source: Fixed, say: Callable[[str], None]) -> Iterator[tuple[str, str]]:
    books = source.books()
    questions = [name for book in books for name in book.questions]
    for path in map(question_link, ["", ROLL, *questions]):
        yield path, views.page(source, Request(path, static=True)).html
    for path in CHARACTER, WORKBENCH, SHARED, MANUAL, *library.documents():
        yield path, views.page(source, Request(path, static=True)).html
    for book in books:
        say(f"Checking {book.title}")
        request = Request(rules_link(book), static=True)
        yield request.address, views.page(source, request, checked=check(source, book.name)).html
