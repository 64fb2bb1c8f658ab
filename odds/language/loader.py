"""From Markdown files to a checked model."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from odds.errors import TYPED, OverBudget, RulebookError
from odds.files import enforce_share, markdown_files, read_text
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.checking.checker import Checker, checked
from odds.language.checking.derived_inputs import link_asides
from odds.language.checking.dice_columns import settle_dice_columns
from odds.language.diagnostics import Diagnostics
from odds.language.parsing.expression_builder import parse_roll
from odds.language.resolving.component_names import ComponentResolver
from odds.language.resolving.linking import link
from odds.language.types import Kind
from odds.limits import Limits

if TYPE_CHECKING:
    from odds.language.markdown import Document

_LONGEST_ROLL = 50_000
_RULES_SHARE = 1 / 8  # rules cost far more to read than prose


def read_documents(path: Path, limits: Limits, shown_as: Path | None = None) -> list[Document]:
    """The Markdown at a path. Messages name the files as if they were under `shown_as`."""
    from odds.language.markdown import read_markdown

    documents = []
    for file in markdown_files(path, limits):
        name = (shown_as / file.relative_to(path) if shown_as else file).as_posix()
        documents.append(read_markdown(read_text(file, limits), name, limits))
    _refuse_misfenced(documents)
    if not any(block.text for document in documents for block in document.blocks):
        _refuse_unread(documents)
    return documents


def _refuse_misfenced(documents: Iterable[Document]) -> None:
    """Nothing more is checked, since any name might be declared in a block that was not read."""
    with (diagnostics := Diagnostics()).reported():
        for document in documents:
            for unread in document.unread:
                if unread.fatal:
                    diagnostics.note(unread.error, of_names=False)


def _refuse_unread(documents: Iterable[Document]) -> None:
    for document in documents:
        if document.unread:
            raise document.unread[0].error


def build_model(name: str, documents: Iterable[Document], limits: Limits) -> d.Model:
    model = d.Model(name, name, list(documents))
    size = sum(len(block.text) for document in model.documents for block in document.blocks)
    enforce_share(limits, size, _RULES_SHARE, "the `odds` blocks of this rulebook have", "characters")
    _refuse_misfenced(model.documents)
    diagnostics = Diagnostics()
    with diagnostics.reported():
        try:
            _fill(model, limits, diagnostics)
        except (OverBudget, RecursionError) as error:
            if diagnostics.count:  # the mistakes come first
                return model
            if isinstance(error, OverBudget):
                raise
            help = "use fewer levels of brackets, blocks and rules that call rules"
            raise OverBudget(f"the rules of {name} are nested too deeply to follow", help=help) from None
    return model


def _fill(model: d.Model, limits: Limits, diagnostics: Diagnostics) -> None:
    from odds.language.reading import DocumentReader

    readers = [DocumentReader(document, model, limits, diagnostics) for document in model.documents]
    declarations = [declaration for reader in readers for declaration in reader.declarations()]
    model.spellings = {key: said or key.replace("_", " ") for key, said in model.spellings.items()}
    link(model, declarations, limits, diagnostics)
    settle_dice_columns(model)
    checker = checked(model, diagnostics)
    if not diagnostics.count:
        link_asides(checker)
    if not diagnostics.count:
        asides = [aside for question in model.questions.values() for aside in question.asides]
        checker.elaboration.apply(*model.routines, *model.examples.values(), *asides)


def build_roll(text: str, limits: Limits) -> tuple[d.Model, s.Expr, Kind]:
    """A dice expression on its own, checked against an empty rulebook."""
    if len(text) > _LONGEST_ROLL:
        raise RulebookError(f"a dice expression may have {_LONGEST_ROLL:,} characters at most")
    model = d.Model("dice")
    with (diagnostics := Diagnostics()).reported():
        expression = ComponentResolver(model, diagnostics).resolve(
            parse_roll(text, TYPED, limits), ChainMap()
        )
        checker, line = Checker(model, diagnostics), s.Give(expression.place, expression)
        kind = checker.kind(expression, {})
    checker.elaboration.apply(line)
    if not kind.showable:
        raise RulebookError("a record cannot be shown", expression.place, "pick one part of it")
    return model, line.value, kind
