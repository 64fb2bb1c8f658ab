"""The rulebooks that the page shows, read again whenever their files change."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import odds
from cli.shelf import Shelf
from odds.book import SHELF, bundled_model
from odds.files import markdown_files

Stamp = tuple[tuple[str, int, int, int], ...]


@dataclass(frozen=True)
class Source:
    book: str | None
    """What was given to `--book`."""
    limits: odds.Limits

    def stamp(self) -> Stamp:
        """Differs once any file has been edited, added or removed."""
        own = self.book is not None and Path(self.book).exists()
        stamps = []
        for file in markdown_files(Path(self.book or "") if own else SHELF):
            with suppress(OSError):  # loading will say what is wrong with it
                status = file.stat()
                stamps.append((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return tuple(stamps)

    def books(self) -> list[odds.Rulebook]:
        return _loaded(self, self.stamp())


@lru_cache(maxsize=1)
def _loaded(source: Source, stamp: Stamp) -> list[odds.Rulebook]:
    bundled_model.cache_clear()
    shelf = Shelf(source.book)
    shelf.limits = source.limits
    return shelf.books()
