"""The character sheet as a form, with its mistakes and what it fills in. The sheet itself stays TOML."""

from __future__ import annotations

from typing import NamedTuple

import odds
from cli.page.form import Choice, Field, listed_values, titles_of
from cli.page.rendering import Page
from cli.page.visit import SHEET_FILE, Shown, Visit, sheet_file, without_folder
from cli.present.context import reading_in_words
from odds.answers.options import option_of
from odds.answers.sheet_editing import Editable
from odds.answers.starter_sheet import Part, parts_of
from odds.language.values import in_words


class Group(NamedTuple):
    part: Part
    fields: list[Field]
    spare: list[Choice]
    """The rows that could still be added. The value of each is its field's key."""
    first: str = ""
    """What such a row starts with."""

    @property
    def is_filled(self) -> bool:
        return any(field.touched for field in self.fields)


def page(visit: Visit, books: list[odds.Rulebook]) -> Page:
    status, shown = visit.attempt(lambda: _filled(visit, books)) if visit.sheet else (200, {})
    try:
        sheet = Editable(visit.sheet or "", visit.source.limits)
        parts = parts_of([book._model for book in books])
        games = [
            (book, [_group(part, book, sheet) for part in parts if part.model.name == book.name])
            for book in books
        ]
        name = Field("character.name", "Name", "", _text(sheet.get("character", "name")), "", optional=True)
    except odds.OddsError:  # it is among the mistakes
        games, name = [], None
    return visit.render(
        "character.html", status, file=SHEET_FILE, games=games, name=name, text=visit.sheet or "", **shown
    )


def _text(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else in_words(value)


def _group(part: Part, book: odds.Rulebook, sheet: Editable) -> Group:
    fields = [_field(part, book, option_of(declared), sheet) for declared in part.inputs]
    if not part.rows:
        return Group(part, fields, [])
    cell = option_of(part.rows.cell)
    first = next((value for value in cell.values or () if value != cell.default and value != 0), 1)
    spare = [Choice(field.key, field.title) for field in fields if not field.touched]
    return Group(part, [field for field in fields if field.touched], spare, _text(first))


def _field(part: Part, book: odds.Rulebook, option: odds.Option, sheet: Editable) -> Field:
    given, key = sheet.get(part.heading, option.name), f"{part.heading}.{option.name}"
    field = Field(key, book.name_of(option.name), "", _text(given), _text(option.default), given is not None)
    try:
        field.text = "" if given is None else _text(option.read(given))
    except odds.InputError as error:
        field.problem = error
    if not part.rows:
        field.title, field.help = titles_of(option, is_input=part.heading != "readings")
    if values := listed_values(option):
        unset = "(not given)" if option.default is None else f"({book.name_of(option.default)})"
        labels = ({} if part.rows else {"": unset}) | {_text(value): book.name_of(value) for value in values}
        labels.setdefault(field.text, field.text[:40])
        field.choices = tuple(Choice(*pair) for pair in labels.items())
    elif isinstance(option.values, range):
        field.ends, field.allowed = (option.values[0], option.values[-1]), "" if part.rows else option.allowed
    return field


def _filled(visit: Visit, books: list[odds.Rulebook]) -> Shown:
    """A value may suit one question and be out of another's range, so each is tried."""
    filled, errors = [], dict[str, odds.OddsError]()
    with sheet_file(visit.sheet) as sheet:
        assert sheet
        for book in books:
            for question in book.questions.values():
                try:
                    asked = book.inputs_for(question.name, character=sheet, limits=visit.source.limits)
                except odds.OddsError as error:
                    errors |= {str(mistake): without_folder(mistake, sheet) for mistake in error.mistakes}
                    continue
                given = asked.provenance
                assert given
                said = [origin.text for origin in given.inputs.values() if origin.source != "default"]
                said += [reading_in_words(book, name, asked.readings[name]) for name in given.readings]
                if said := list(filter(None, said)):
                    filled.append((question, ", ".join(said)))
    return {"filled": filled, "errors": list(errors.values())}
