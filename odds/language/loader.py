"""From Markdown files to a checked model."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from odds.errors import RulebookError
from odds.files import markdown_files, read_text
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.block_builder import BlockBuilder
from odds.language.checker import Checker, check
from odds.language.expression_builder import parse_roll
from odds.language.kinds import Kind
from odds.language.linking import link
from odds.language.names import Resolver
from odds.language.parser import Snippet, parse
from odds.limits import Limits

if TYPE_CHECKING:
    from odds.language.markdown import Document

_LONGEST_ROLL = 50_000


def read_documents(path: Path, limits: Limits, shown_as: Path | None = None) -> list[Document]:
    """The Markdown at a path. Messages name the files as if they were under `shown_as`."""
    from odds.language.markdown import read_markdown

    return [
        read_markdown(
            read_text(file, limits), (shown_as / file.relative_to(path) if shown_as else file).as_posix()
        )
        for file in markdown_files(path)
    ]


def build_model(name: str, documents: Iterable[Document], limits: Limits) -> d.Model:
    from odds.language.tables import TableReader, grids_for

    model = d.Model(name, name, list(documents))
    declarations: list[d.Declaration] = []
    for document in model.documents:
        reader, taken = TableReader(document, model.spellings, limits), set[int]()
        for block in document.blocks:
            snippet = Snippet(block.text, document.file, block.line, document.lines)
            builder = BlockBuilder(snippet, limits)
            found = builder.build(parse(snippet, "block"))
            tables = [one for one in found if isinstance(one, d.Table)]
            grids = dict(zip(tables, grids_for(document, block, tables, taken), strict=True))
            declarations += [reader.fill(one, grids[one]) if one in grids else one for one in found]
            model.numbers += builder.numbers
            for key, spelling in builder.spellings.items():
                model.spellings[key] = model.spellings.get(key) or spelling
    model.spellings = {key: spelling or key.replace("_", " ") for key, spelling in model.spellings.items()}
    link(model, declarations, limits)
    check(model)
    return model


def build_roll(text: str, limits: Limits) -> tuple[d.Model, s.Expr, Kind]:
    """A dice expression on its own, checked against an empty rulebook."""
    if len(text) > _LONGEST_ROLL:
        raise RulebookError(f"a dice expression may have {_LONGEST_ROLL:,} characters at most")
    model = d.Model("dice")
    expression = Resolver(model).resolve(parse_roll(text, "dice", limits), ChainMap())
    return model, expression, Checker(model).kind(expression, {})
