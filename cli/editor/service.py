"""Mistakes, findings, completions, definitions and odds for a rulebook's text as it now stands."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

import odds
from cli.editor import keywords, trying
from odds.errors import Place
from odds.language.builtins import DECLARATIONS, FUNCTIONS
from odds.language.loader import build_model
from odds.language.markdown import Document, Passage, read_markdown
from odds.language.notation import roll_pattern
from odds.language.outline import Entry, Name, outline
from odds.language.parsing.snippet import QUOTED
from odds.language.parsing.syntax_errors import FORMS

_IN_EXPRESSIONS = ("rule", "process", "term", "table", "setting", "ruling", "outcomes")


class Diagnostic(NamedTuple):
    place: Place
    severity: str
    """error, warning or note."""
    message: str
    help: str | None = None
    check: str = ""
    """Empty for a mistake."""


class Completion(NamedTuple):
    text: str
    kind: str
    detail: str = ""


class Hover(NamedTuple):
    place: Place
    title: str
    lines: list[str]
    """Plain text."""


class Draft:
    """One rulebook, as the text of each file. Lines and columns count from 1; a cursor stands before its column."""

    def __init__(self, files: Mapping[str, str], limits: odds.Limits, name: str = "rulebook") -> None:
        self._limits, self._name = limits, name
        self._files, self._documents, self._unreadable = files, dict[str, Document](), list[Diagnostic]()
        for file, text in files.items():
            try:
                self._documents[file] = _read(text, file, limits)
            except odds.OddsError as error:
                self._unreadable += self._diagnostics(error)

    @cached_property
    def _loaded(self) -> odds.Rulebook | odds.OddsError:
        try:
            return odds.Rulebook(
                build_model(self._name, self._documents.values(), self._limits), self._limits
            )
        except odds.OddsError as error:
            return error

    def mistakes(self) -> list[Diagnostic]:
        """What keeps the rulebook, or some block of it, from being read."""
        errors = [unread.error for document in self._documents.values() for unread in document.unread]
        failed = [self._loaded] if isinstance(self._loaded, odds.OddsError) else []
        found = (diagnostic for error in (*failed, *errors) for diagnostic in self._diagnostics(error))
        return list(dict.fromkeys((*self._unreadable, *found)))

    def _diagnostics(self, error: odds.OddsError) -> Iterator[Diagnostic]:
        for mistake in error.mistakes if isinstance(error, odds.RulebookError) else (error,):
            place = mistake.place or Place(next(iter(self._files)), 1)
            yield Diagnostic(place, "error", mistake.message, mistake.help)

    def findings(self) -> list[Diagnostic]:
        """What `odds verify` finds, and what it skips. There are none while a mistake stands."""
        import verify

        if isinstance(self._loaded, odds.OddsError):
            return []
        try:
            report = verify.check(self._loaded, cache=True)
        except odds.OddsError as error:
            return list(self._diagnostics(error))
        return [
            *(Diagnostic(f.place, f.severity, f.message, f.help, f.check) for f in report.findings),
            *(Diagnostic(remark.place, "note", remark.message, check="skipped") for remark in report.skipped),
        ]

    def tokens(self, file: str) -> list[keywords.Token]:
        return list(keywords.tokens(self._documents[file])) if file in self._documents else []

    def completions(self, file: str, line: int, column: int) -> list[Completion]:
        """All that could stand at the cursor, nearest in scope first. The editor narrows it by what is typed."""
        if not (block := self._block_at(file, line)):
            return []
        source, own = self._documents[file].lines[line - 1], block.text.split("\n")[: line - block.line + 1]
        before = own[-1] = own[-1][: max(0, column - 1 - len(source) + len(own[-1]))]
        if re.search('["“#]', re.sub(r'"[^"]*"|“[^”]*”', "", before)):
            return []
        stem = re.sub(r"\w*$", "", before)
        opening = max((at for at, text in enumerate(own) if text[:1].isalpha()), default=0)
        written = QUOTED.sub("", "\n".join([*own[opening:-1], stem])).lower()
        if not stem:
            found = [_keyword(word) for word in (*DECLARATIONS, "work out")]
        elif stem.endswith(".") and not stem.endswith(".."):
            found = list(map(_completion, self._parts(written)))
        elif re.fullmatch(r"(rule|question|process) \w+\([^)]*", written):
            found = [_completion(entry.own) for entry in self._entries if entry.own.kind == "input"]
        else:
            found = list(self._in_a_line(written, opens=not stem.strip()))
        return list({completion.text: completion for completion in reversed(found)}.values())[::-1]

    def _in_a_line(self, written: str, opens: bool) -> Iterator[Completion]:
        # The declaration that is being typed can seldom be parsed, so its names are taken from its text.
        heading = re.match(r"\w+ \w+\(([^)]*)", written)
        parameters = re.findall(r"(?:^|,) *(\w+)", heading[1]) if heading else []
        bound = re.findall(r"\b(?:state|total|input|for|chooses?) +(\w+)|\b([^\W\d]\w*) *=(?!=)", written)
        yield from (Completion(name, "variable") for name in (*parameters, *map("".join, bound)))
        yield from (_keyword(word) for word in FORMS if opens and word not in DECLARATIONS)
        yield from (_completion(entry.own) for entry in self._entries if entry.own.kind in _IN_EXPRESSIONS)
        yield from (Completion(name, "function", keywords.FUNCTION_HELP[name]) for name in sorted(FUNCTIONS))
        yield from (_completion(name) for entry in self._entries for name in entry.outcomes)
        yield from map(_keyword, keywords.IN_LINES)

    def _parts(self, written: str) -> list[Name]:
        """What may follow the dot that ends the text: the parts of what it stands on, or else all that there are."""
        holder = re.search(r"(\w+)(?:\[[^\n]*\]|\(([^\n]*)\))?\.$", written)
        name = (holder[2] if holder[1] == "roll" else holder[1]) if holder else ""
        sources = [name, *re.findall(rf"\b{re.escape(name or '')} *= *(?:roll\()?(\w+)", written)]
        own = [part for entry in self._entries if entry.own.name in sources for part in entry.parts]
        return own or [part for entry in self._entries for part in entry.parts]

    def definition(self, file: str, line: int, column: int) -> Place | None:
        word = self._word_at(file, line, column)
        name = word and self._meaning(word)
        return name.place if name else None

    def hover(self, file: str, line: int, column: int) -> Hover | None:
        """The odds of the dice, rule or question under the cursor; or else what the word there is."""
        around = self._around(file, line)
        if dice := self._dice_at(file, line, column):
            alone = trying.odds_of(dice.text, (), (), self._limits)
            if lines := alone or self._odds_of(dice.text, around):
                return Hover(dice, dice.text, lines)
        if not (word := self._word_at(file, line, column)):
            return None
        if not (name := self._meaning(word)):
            said = keywords.FUNCTION_HELP.get(word.text.lower()) or FORMS.get(word.text.lower())
            return Hover(word, said, []) if said else None
        entry, lines = next((entry for entry in self._entries if entry.own is name), None), []
        if entry and name.kind == "rule":
            lines = self._odds_of(f"{name.name}({', '.join(p.name for p in entry.parameters)})", entry)
        elif name.kind == "question" and isinstance(self._loaded, odds.Rulebook):
            lines = trying.answer_to(self._loaded, name.name)
        return Hover(word, " ".join(name.place.source.split()).removesuffix(":"), lines)

    def _odds_of(self, expression: str, entry: Entry | None) -> list[str]:
        documents = list(self._documents.values())
        return trying.odds_of(expression, entry.parameters if entry else (), documents, self._limits)

    @cached_property
    def _entries(self) -> list[Entry]:
        return [
            entry for file in self._documents for entry in _outline(self._files[file], file, self._limits)
        ]

    def _block_at(self, file: str, line: int) -> Passage | None:
        blocks = self._documents[file].blocks if file in self._documents else []
        return next((b for b in blocks if b.line <= line < b.line + b.text.count("\n")), None)

    def _around(self, file: str, line: int) -> Entry | None:
        here = (entry for entry in self._entries if entry.own.place.file == file)
        return next((entry for entry in here if entry.own.place.line <= line <= entry.last_line), None)

    def _matching(self, pattern: re.Pattern[str] | str, file: str, line: int) -> Iterator[Place]:
        with suppress(KeyError, IndexError):
            source = self._documents[file].lines[line - 1]
            yield from (
                Place(file, line, m.start() + 1, len(m[0]), source) for m in re.finditer(pattern, source)
            )

    def _word_at(self, file: str, line: int, column: int) -> Place | None:
        words = self._matching(rf"{QUOTED.pattern}|#.*|\w+", file, line) if self._block_at(file, line) else ()
        return next(
            (word for word in words if _covers(word, line, column) and word.text.isidentifier()), None
        )

    def _dice_at(self, file: str, line: int, column: int) -> Place | None:
        around = self._around(file, line)
        places = (*reversed(around.dice if around else ()), *self._matching(roll_pattern(), file, line))
        return next((place for place in places if _covers(place, line, column + 0.5)), None)

    def _meaning(self, word: Place) -> Name | None:
        """As the language looks a name up: a variable, then a declaration, then an outcome."""
        around, before = self._around(word.file, word.line), word.source[: word.column - 1].lower()
        if around and around.own.place == word:
            names = [around.own]
        elif before.endswith(".") and not before.endswith(".."):
            lines = (
                self._documents[word.file].lines[around.own.place.line - 1 : word.line - 1] if around else []
            )
            names = self._parts("\n".join([*lines, before]).lower())
        else:
            declared = sorted(
                (entry.own for entry in self._entries), key=lambda own: own.kind not in _IN_EXPRESSIONS
            )
            inputs = {own.name: own for own in declared if own.kind == "input"}
            variables = around.variables if around else ()
            outcomes = [name for entry in self._entries for name in entry.outcomes]
            names = [
                *(outcomes if re.search(r"\bis +(not +)?$", before) else ()),
                *(inputs.get(name.name, name) if name.kind == "parameter" else name for name in variables),
                *declared,
                *outcomes,
            ]
        return next((name for name in names if name.name == word.text.lower()), None)


def _covers(place: Place, line: int, column: float) -> bool:
    return place.line == line and place.column <= column <= place.column + place.width


def _completion(name: Name) -> Completion:
    return Completion(name.name, name.kind, name.label)


def _keyword(word: str) -> Completion:
    return Completion(word, "keyword", FORMS.get(word, ""))


# A keystroke changes one file, so the others are not read again.
_read = lru_cache(maxsize=256)(read_markdown)


@lru_cache(maxsize=256)
def _outline(text: str, file: str, limits: odds.Limits) -> list[Entry]:
    return outline(_read(text, file, limits), limits)
