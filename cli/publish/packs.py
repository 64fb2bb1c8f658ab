"""What the browser's worker downloads: a few compressed packs of files, each named after its content.

A pack is gzip round a line of JSON, which lists each file's name and size, and then the files. The worker
decompresses it, so that its size does not depend on what a host compresses or which file types it knows.
"""

from __future__ import annotations

import gzip
import io
import json
import pickle
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from cli.page.books import Fixed
from cli.publish.runtime import Files, Runtime

_OURS = ("odds", "verify", "cli")
_AT_ONCE = {
    "click": "click",
    "jinja2": "jinja2",
    "lark": "lark",
    "markdown_it": "markdown-it-py",
    "markupsafe": "markupsafe",
    "mdurl": "mdurl",
    "platformdirs": "platformdirs",
}
ON_DEMAND = {
    "justhtml": "justhtml",
    "mdit_py_plugins": "mdit-py-plugins",
    "networkx": "networkx",
    "tomlkit": "tomlkit",
}
LIBRARIES = _AT_ONCE | ON_DEMAND
"""Pure Python, and so taken from this installation: the site then runs the versions that the terminal does."""
_RUNS = re.compile(r"\.(py|lark|html|md)$")
_MODULES = {"python_flint": "flint", "z3_solver": "z3", "numpy": "numpy"}
_NEEDED = re.compile(r"\.(py|so)$")
_TESTS = re.compile(r"(^|/)tests?/")

FIRST = ("python", "flint", "libraries", "odds")
"""What the first answer waits for. Any other pack is named after a module, and fetched when that is imported."""


def digest(*parts: bytes) -> str:
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()[:16]


def packs(runtime: Runtime, source: Fixed) -> dict[str, bytes]:
    ours = {name: data for package in _OURS for name, data in _package(package).items()}
    contents = {
        "python": {
            name: _loosened(data) if name.endswith(".zip") else data for name, data in runtime.pyodide.items()
        },
        "libraries": {name: data for package in _AT_ONCE for name, data in _package(package).items()},
        "odds": ours | {"source.pickle": pickle.dumps(source)},
        **{package: _package(package) for package in ON_DEMAND},
        **{_MODULES[name]: _trimmed(wheel) for name, wheel in runtime.wheels.items()},
    }
    with ThreadPoolExecutor() as threads:
        return dict(zip(contents, threads.map(_packed, contents.values()), strict=True))


def _packed(files: Files) -> bytes:
    names = sorted(files)
    index = json.dumps([[name, len(files[name])] for name in names]).encode()
    return gzip.compress(b"".join([index, b"\n", *map(files.__getitem__, names)]), 6, mtime=0)


def _loosened(archive: bytes) -> bytes:
    """A zip file with its members not compressed: together they then pack a tenth smaller."""
    loose = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(loose, "w") as new:
        for member in old.infolist():
            new.writestr(member, old.read(member), zipfile.ZIP_STORED)
    return loose.getvalue()


def _trimmed(wheel: Files) -> Files:
    return {name: data for name, data in wheel.items() if _NEEDED.search(name) and not _TESTS.search(name)}


def _package(name: str) -> Files:
    spec = find_spec(name)
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    files = {file.relative_to(folder.parent).as_posix(): file for file in folder.rglob("*")}
    return {
        name: file.read_bytes()
        for name, file in files.items()
        if _RUNS.search(name) and not _TESTS.search(name)
    }
