"""Where the page's rulebooks come from: files that an author may be editing, or text that is fixed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

import odds
from cli.catalog import Catalog
from odds.book import BUNDLED_FOLDER, bundled_model
from odds.files import markdown_files
from odds.language.loader import build_model
from odds.language.markdown import read_markdown

Stamp = tuple[tuple[str, int, int, int], ...]
DRAFT = "rulebook.md"


class _VisitorsLimits(odds.Limits):
    def advice(self, name: str, amount: int = 0) -> str | None:
        return "ask for less at once"


@dataclass(frozen=True)
class _Source:
    def __post_init__(self) -> None:
        """A visitor cannot raise a limit, so is never told to."""
        limits = vars(self)["limits"]
        vars(self)["limits"] = _VisitorsLimits(
            **{field.name: getattr(limits, field.name) for field in fields(limits)}
        )


@dataclass(frozen=True)
class OnDisk(_Source):
    """Read again whenever the files change."""

    book: str | None
    """What was given to `--book`."""
    limits: odds.Limits

    def stamp(self) -> Stamp:
        """Differs once any file has been edited, added or removed."""
        own = self.book is not None and Path(self.book).exists()
        stamps = []
        for file in markdown_files(Path(self.book or "") if own else BUNDLED_FOLDER, self.limits):
            with suppress(OSError):  # loading will say what is wrong with it
                status = file.stat()
                stamps.append((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return tuple(stamps)

    def books(self) -> list[odds.Rulebook]:
        return _from_disk(self, self.stamp())


@dataclass(frozen=True)
class Fixed(_Source):
    """A published site's rulebooks, or a draft."""

    limits: odds.Limits
    bundled: tuple[str, ...] = ()
    name: str = ""
    path: str = ""
    files: tuple[tuple[str, str], ...] = ()
    """If it is not bundled: the name and the text of each."""

    @classmethod
    def draft(cls, text: str, limits: odds.Limits) -> Fixed:
        return cls(limits, name=Path(DRAFT).stem, path=DRAFT, files=((DRAFT, text),))

    def books(self) -> list[odds.Rulebook]:
        return _from_text(self)


Source = OnDisk | Fixed


@lru_cache(maxsize=1)
def _from_disk(source: OnDisk, stamp: Stamp) -> list[odds.Rulebook]:
    bundled_model.cache_clear()
    catalog = Catalog(source.book)
    catalog.limits = source.limits
    return catalog.books()


@lru_cache(maxsize=3)
def _from_text(source: Fixed) -> list[odds.Rulebook]:
    if source.bundled:
        return [odds.load(name) for name in source.bundled]
    documents = [read_markdown(text, file, source.limits) for file, text in source.files]
    model = build_model(source.name, documents, source.limits)
    return [odds.Rulebook(model, source.limits, path=Path(source.path))]
