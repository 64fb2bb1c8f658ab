"""What a published site carries that others wrote: each part's licence, its text and where its source is."""

from __future__ import annotations

import re
from email import message_from_bytes
from importlib import metadata
from typing import NamedTuple

from cli.page.address import LICENCES
from cli.publish.packs import LIBRARIES
from cli.publish.runtime import PYODIDE, Files, Runtime

_TEXT = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_GNU = {
    "flint": ("FLINT", "https://github.com/flintlib/flint/releases/tag/v{}"),
    "gmp": ("GMP", "https://ftp.gnu.org/gnu/gmp/gmp-{}.tar.xz"),
    "mpfr": ("MPFR", "https://ftp.gnu.org/gnu/mpfr/mpfr-{}.tar.xz"),
}
"""The libraries inside python-flint's wheel."""
_SOURCES = {
    "python_flint": "https://github.com/flintlib/python-flint",
    "z3_solver": "https://github.com/Z3Prover/z3",
    "numpy": "https://github.com/numpy/numpy",
}


class Part(NamedTuple):
    name: str
    licence: str
    source: str
    text: bytes = b""
    terms: str = ""
    """Where the licence can be read, if the package does not come with it."""

    @property
    def link(self) -> str:
        return f"{LICENCES}/{self.name.split()[0].lower()}.txt" if self.text else self.terms or self.source


def parts_of(runtime: Runtime) -> list[Part]:
    pyodide, python = "https://github.com/pyodide/pyodide", "https://docs.python.org/3.14/license.html"
    parts = [
        Part(
            f"Pyodide {PYODIDE}", "MPL-2.0", f"{pyodide}/tree/{PYODIDE}", terms="https://mozilla.org/MPL/2.0/"
        ),
        Part(
            "Python, and the libraries built into it",
            "PSF-2.0",
            "https://python.org/downloads/source/",
            terms=python,
        ),
        Part(
            "Emscripten, which Pyodide is built with", "MIT", "https://github.com/emscripten-core/emscripten"
        ),
    ]
    for name, wheel in runtime.wheels.items():
        about = b"".join(data for file, data in wheel.items() if file.endswith(".dist-info/METADATA"))
        fields = message_from_bytes(about)
        said = fields["License-Expression"] or fields["License"] or "See its source"
        parts.append(
            Part(f"{fields['Name'] or name} {fields['Version'] or ''}", said, _SOURCES[name], _texts(wheel))
        )
        for library, version in dict(re.findall(r"\.libs/(\w+)-([\d.]+)/", " ".join(wheel))).items():
            title, source = _GNU.get(library, (library, _SOURCES[name]))
            texts = _texts({file: data for file, data in wheel.items() if f"/{library}-{version}/" in file})
            parts.append(Part(f"{title} {version}", "LGPL-3.0-or-later", source.format(version), texts))
    parts += map(_installed, LIBRARIES.values())
    if runtime.editor:
        files = {f"{name}/{file}": data for name, its in runtime.editor.items() for file, data in its.items()}
        parts.append(
            Part("CodeMirror 6, and what it imports", "MIT", "https://codemirror.net/", _texts(files))
        )
    return parts


def _installed(name: str) -> Part:
    found = metadata.distribution(name)
    about, files = found.metadata, [file for file in found.files or () if _TEXT.search(file.name)]
    classified = [
        line.rpartition(":: ")[2] for line in about.get_all("Classifier", ()) if "License ::" in line
    ]
    said = [*about.get_all("License-Expression", ()), *classified, "See its text"][0]
    links = [line.partition(", ") for line in about.get_all("Project-URL", ())]
    links.sort(key=lambda link: not re.match("source|repo", link[0], re.IGNORECASE))
    texts = _texts({file.as_posix(): file.read_binary() for file in files})
    return Part(f"{name} {found.version}", said, links[0][2] if links else "", texts)


def _texts(files: Files) -> bytes:
    names = sorted(name for name in files if _TEXT.search(name.rpartition("/")[2]) and ".py" not in name[-4:])
    return b"".join(f"== {name} ==\n\n".encode() + files[name] + b"\n\n" for name in names)
