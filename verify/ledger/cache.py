"""The one cache of the verifier: a file of JSON for each key, in the user's cache folder.

Whatever is missing, damaged or cannot be written is passed over, and worked out again.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import odds
from odds.errors import InputError
from odds.files import cache_folder, update_all
from verify.ledger.slices import Line
from verify.ledger.storing import Unstorable, restored, stored

MOST_BYTES = 128 * 2**20
_SHARDS = 16
_BLOCK = 4096


class Cache:
    """Without `on_disk`, it lasts only as long as this object."""

    def __init__(self, on_disk: bool) -> None:
        self._memory: dict[str, bytes] = {}
        self._written: set[Path] = set()
        self._folder = folder / "verdicts" if on_disk and (folder := cache_folder()) else None

    def _file(self, key: str) -> Path | None:
        if self._folder is None:
            return None
        name = _digest(f"{_product()} {key}".encode())
        return self._folder / name[0] / name[1:]

    def get(self, key: str, lines: Sequence[Line] | None = None) -> Any:
        """None if there is nothing. With `lines`, its places are put among them."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            if key not in self._memory and (file := self._file(key)):
                seal, _, content = file.read_bytes().partition(b"\n")
                if seal.decode() == _digest(file.name.encode() + content):
                    self._memory[key] = content
                    os.utime(file)
            return restored(json.loads(self._memory[key]), lines)
        return None

    def put(self, key: str, result: object, lines: Sequence[Line] | None = None) -> None:
        with suppress(Unstorable, InputError, OSError, ValueError):
            self._memory[key] = content = json.dumps(stored(result, lines), separators=(",", ":")).encode()
            if file := self._file(key):
                file.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._written.add(file.parent)
                update_all({file: _digest(file.name.encode() + content).encode() + b"\n" + content})

    def trim(self) -> None:
        """Drops what was used longest ago from each folder that has outgrown its share."""
        while self._written:
            with suppress(OSError):  # another run may be trimming too
                files = [(file.stat(), file.path) for file in os.scandir(self._written.pop())]
                room = MOST_BYTES // _SHARDS
                for facts, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
                    if (room := room - max(_BLOCK, facts.st_size)) < 0:
                        os.unlink(path)


def key_of(*parts: object) -> str:
    return _digest(repr(parts).encode(errors="replace"))


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


@cache
def _product() -> str:
    """Changes with any line of the product's own code, and with Python and the libraries that bear on a verdict."""
    digest = sha256(sys.version.encode())
    for package in (Path(odds.__file__).parent, Path(__file__).parents[1]):
        for folder, inner, names in os.walk(package):
            inner[:] = sorted(set(inner) - {"__pycache__", "rulebooks"})
            for name in sorted(names):
                digest.update(Path(folder, name).read_bytes())
    for library in filter(None, map(find_spec, ("z3", "flint", "lark", "markdown_it"))):
        facts = os.stat(library.origin or "")
        digest.update(f"{facts.st_size} {facts.st_mtime_ns}".encode())
    return digest.hexdigest()
