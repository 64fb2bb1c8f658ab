"""Which files make up the rulebook that an editor has open."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import odds
from odds.files import markdown_files, read_text
from odds.language.markdown import Document, read_markdown
from verify.books import grouped


def chapters(file: Path, root: Path, unsaved: Mapping[Path, str], limits: odds.Limits) -> dict[Path, str]:
    """The file with the others that `odds verify` on the root would read as one rulebook with it, and their text."""
    texts, documents = {file: unsaved[file]}, dict[Path, Document]()
    home = root if file.is_relative_to(root) else file.parent
    with suppress(odds.OddsError):  # a folder too large to read leaves the file by itself
        for path in markdown_files(home, limits):
            with suppress(odds.OddsError):
                texts[path] = unsaved[path] if path in unsaved else read_text(path, limits)
    for path, text in sorted(texts.items()):
        with suppress(odds.OddsError):
            if path == file or "odds" in text.lower():
                documents[path] = read_markdown(text, str(path), limits)
    with_rules = [document for path, document in documents.items() if document.blocks or path == file]
    for _, group in grouped(home, with_rules):
        if any(document is documents.get(file) for document in group):
            return {Path(document.file): texts[Path(document.file)] for document in group}
    return {file: texts[file]}
