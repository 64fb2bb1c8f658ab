"""What of an author's rulebook may leave the machine: the text that the page shows, of the files that git keeps."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path

import odds
from cli.catalog import Catalog
from cli.page.books import Fixed
from cli.page.public import public_copy
from odds.files import markdown_files, read_text
from odds.ignoring import Ignored
from odds.language.values import listed


def published(
    book: str | None, limits: odds.Limits, included: Collection[Path], say: Callable[[str], None]
) -> Fixed:
    """Of what was given to `--book`. Its files are named without the folders above it, which are private."""
    path = Path(book) if book is not None and Path(book).exists() else None
    files = markdown_files(path, limits) if path else []
    named = {file.resolve() for file in included}
    for stray in sorted(named - {file.resolve() for file in files}):
        raise odds.InputError(f"{stray} is not a chapter of this rulebook, so it cannot be included")
    if path is None:
        return Fixed(limits, bundled=tuple(bundled.name for bundled in Catalog(book).books()))
    name, top = (path.resolve().name,) * 2 if path.is_dir() else (path.stem, path.name)

    def copy_of(chapters: Collection[Path]) -> Fixed:
        texts = ((Path(top, file.relative_to(path)).as_posix(), read_text(file, limits)) for file in chapters)
        return Fixed(limits, name=name, path=top, files=tuple(texts))

    ignored = Ignored(path)
    private = [file for file in files if file != path and file.resolve() not in named and ignored(file)]
    kept = [file for file in files if file not in private]
    if not _loads(copy_of(kept)):
        odds.load(path, limits=limits)  # a mistake that the ignored files would not mend
        needed = [file for file in private if not _loads(copy_of([f for f in files if f != file]))] or private
        raise odds.InputError(
            f"the rules need {listed(list(map(str, needed)))}, which git ignores",
            help=f"move those rules to another chapter, or publish it too with --include {needed[0]}",
        )
    for file in private:
        say(f"Leaving out {file}, which git ignores")
    return public_copy(copy_of(kept))


def _loads(source: Fixed) -> bool:
    try:
        return any(document.blocks for document in source.books()[0].documents)
    except odds.RulebookError:
        return False
