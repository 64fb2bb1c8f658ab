"""Python for the browser, its compiled libraries and the editor: fetched once by the user's own npm and pip."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from odds import InputError
from odds.files import cache_folder

PYODIDE = "314.0.8"
"""`worker.js` saves and restores Python's memory by means that are particular to this version."""
_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)
_PLATFORM = "pyemscripten_2026_0_wasm32"
_WHEELS = {"python_flint": "0.9.0", "z3_solver": "5.3.3.0", "numpy": "2.6.0"}
_NEEDED = ("python_flint", "z3_solver")
"""Without numpy a site lacks only the largest games, and without the editor its workbench has a plain box."""
_EDITOR = {
    "@codemirror/autocomplete": "6.20.4",
    "@codemirror/commands": "6.11.2",
    "@codemirror/language": "6.13.1",
    "@codemirror/lint": "6.9.8",
    "@codemirror/state": "6.7.6",
    "@codemirror/streamparser": "6.0.0",
    "@codemirror/view": "6.44.5",
    "@lezer/common": "1.5.7",
    "@lezer/highlight": "1.2.5",
    "@marijn/find-cluster-break": "1.0.4",
    "crelt": "1.0.7",
    "style-mod": "4.1.5",
    "w3c-keyname": "2.2.8",
}
"""CodeMirror, and all that it imports."""
_PACK_EDITOR = ("pack", *(f"{name}@{version}" for name, version in _EDITOR.items()))
_PIP = (
    *("download", "--no-deps", "--only-binary=:all:", f"--platform={_PLATFORM}", "--python-version=3.14"),
    *(f"{name}=={version}" for name, version in _WHEELS.items()),
)
_BY_HAND = (
    "run `odds publish` on a machine with npm and pip, and give a copy of its cached runtime to --runtime"
)
_ELSEWHERE = f"set XDG_CACHE_HOME to a folder that only you can write to; or {_BY_HAND}"
_PATIENCE = 900
_IMPORT = re.compile(rb"""^((?:import|export) .* from )['"]([@\w][^'"]*)['"]""", re.MULTILINE)

Files = dict[str, bytes]


class Runtime(NamedTuple):
    pyodide: Files
    wheels: dict[str, Files]
    editor: dict[str, Files]
    """Each of npm's packages, by its name."""


def runtime_folder() -> Path:
    """What is kept there runs in every visitor's browser, so nobody else may be able to write to it."""
    if folder := cache_folder():
        return folder / "runtime"
    raise InputError("there is no cache folder of your own to keep the runtime in", help=_ELSEWHERE)


def at_hand(folder: Path) -> Runtime:
    """From a folder that has the wheels and npm's archives. Pyodide's may be unpacked."""
    if not folder.is_dir():
        raise InputError(f"there is no folder at {folder}", help=_BY_HAND)
    return _read(folder, _BY_HAND)


def cached(say: Callable[[str], None]) -> Runtime:
    folder = runtime_folder()
    if not _pyodide_in(folder):
        _fetch("npm", [_npm(), "pack", f"pyodide@{PYODIDE}"], "the runtime", say)
    if not all(_wheel_in(folder, name) for name in _WHEELS):
        _fetch("pip", [*_pip(), *_PIP], "the runtime", say)
    cached_editor(say)
    return _read(folder, f"delete {folder}, and the runtime is fetched again")


def cached_editor(say: Callable[[str], None]) -> dict[str, Files]:
    folder = runtime_folder()
    if not all(_archive_in(folder, name) for name in _EDITOR):
        _fetch("npm", [_npm(), *_PACK_EDITOR], "the editor", say)
    return _editor(folder, f"delete {folder}, and the editor is fetched again")


def scripts_of(editor: dict[str, Files]) -> Files:
    """A module for each package. A browser cannot import a package by name, so they name each other's files."""

    def relative(found: re.Match[bytes]) -> bytes:
        return found[1] + f'"./{_flat(found[2].decode())}.js"'.encode()

    scripts = {}
    for name, files in editor.items():
        about = json.loads(files["package.json"])
        entry = (about.get("module") or about["exports"]["import"]).removeprefix("./")
        scripts[f"{_flat(name)}.js"] = _IMPORT.sub(relative, files[entry])
    return scripts


def _flat(package: str) -> str:
    return package.removeprefix("@").replace("/", "-")


def _npm() -> str:
    if found := shutil.which("npm"):
        return found
    help = f"install Node.js, which brings npm; or {_BY_HAND}"
    raise InputError("npm is needed to fetch what runs in the browser, and it is not on PATH", help=help)


def _pip() -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if found := shutil.which("pip") or shutil.which("pip3"):
        return [found]
    help = f"install it with `python -m ensurepip`; or {_BY_HAND}"
    raise InputError("pip is needed to fetch the libraries for the browser, and there is none", help=help)


def _fetch(tool: str, command: list[str], what: str, say: Callable[[str], None]) -> None:
    """Only whole files reach the cache."""
    folder = runtime_folder()
    say(f"Fetching {what} with {tool}, once, into {folder}")
    try:
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
            if cause := _failure(command, staging):
                help = f"check the network and {tool}'s settings, and try again; or {_BY_HAND}"
                raise InputError(f"{tool} could not fetch {what}: {cause[:300]}", help=help)
            for file in Path(staging).iterdir():
                file.replace(folder / file.name)
    except OSError as error:
        raise InputError(f"cannot keep {what} in {folder}: {error.strerror}", help=_ELSEWHERE) from None


def _failure(command: list[str], folder: str) -> str | None:
    try:
        ran = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    lines = ran.stderr.decode(errors="replace").strip().splitlines()
    cause = next((line for line in lines if "error" in line.lower()), "".join(lines[-1:]))
    return (cause or f"it exited with {ran.returncode}") if ran.returncode else None


def _found(folder: Path, pattern: str) -> Path | None:
    return next((file for depth in range(3) for file in sorted(folder.glob("*/" * depth + pattern))), None)


def _pyodide_in(folder: Path) -> Path | None:
    return _found(folder, f"pyodide-{PYODIDE}.tgz") or _found(folder, "pyodide.asm.wasm")


def _wheel_in(folder: Path, name: str) -> Path | None:
    return _found(folder, f"{name}-{_WHEELS[name]}-*-{_PLATFORM}.whl")


def _archive_in(folder: Path, package: str) -> Path | None:
    return _found(folder, f"{_flat(package)}-{_EDITOR[package]}.tgz")


def _read(folder: Path, help: str) -> Runtime:
    pyodide, wheels = _pyodide_in(folder), {name: _wheel_in(folder, name) for name in _WHEELS}
    missing = [f"{name} {_WHEELS[name]} for {_PLATFORM}" for name in _NEEDED if not wheels[name]]
    if missing or not pyodide:
        missing = missing if pyodide else [f"pyodide {PYODIDE}", *missing]
        raise InputError(f"{folder} does not have {', nor '.join(missing)}", help=help)
    read = {name: _wheel(file, help) for name, file in wheels.items() if file}
    return Runtime(_pyodide(pyodide, help), read, _editor(folder, help))


def _editor(folder: Path, help: str) -> dict[str, Files]:
    """Empty unless all of it is there."""
    files = {name: file for name in _EDITOR if (file := _archive_in(folder, name))}
    return {name: _archive(file, help) for name, file in files.items()} if len(files) == len(_EDITOR) else {}


@contextmanager
def _reading(file: Path, help: str) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        KeyError,
        ValueError,
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"cannot read {file}: {error}", help=help) from None


def _pyodide(file: Path, help: str) -> Files:
    names = (*_PYODIDE_FILES, "package.json")
    with _reading(file, help):
        if file.suffix == ".tgz":
            held = _archive(file, help)
        else:
            held = {name: file.with_name(name).read_bytes() for name in names}
        if (version := json.loads(held["package.json"])["version"]) != PYODIDE:
            raise InputError(f"{file.parent} has pyodide {version}, and {PYODIDE} is needed", help=help)
        return {name: held[name] for name in _PYODIDE_FILES}


def _archive(file: Path, help: str) -> Files:
    with _reading(file, help), tarfile.open(file) as archive:
        members = ((member.name.removeprefix("package/"), archive.extractfile(member)) for member in archive)
        return {name: stream.read() for name, stream in members if stream}


def _wheel(file: Path, help: str) -> Files:
    with _reading(file, help), zipfile.ZipFile(file) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if not name.endswith("/")}
