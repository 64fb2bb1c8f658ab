"""Finds a figure that only the block has, opposite one that only its paragraphs have."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, product
from typing import NamedTuple

from odds.language import declarations as d
from odds.language.changes import Key, declared
from odds.language.markdown import Document, Passage
from verify.prose.figures import Figure
from verify.prose.in_rules import figures_in_block, is_meant
from verify.prose.in_words import figures_in_paragraph

_CLOSE = 4
"""The score at which two figures are taken to be for the same thing."""
_MOST_FIGURES = 200
"""Past this many on one side, no pairing is close."""


class Passages(NamedTuple):
    """The figures of one block and of the prose that it restates."""

    block: Passage
    declared: dict[Key, int]
    """What the block declares, each with its line."""
    rules: list[Figure]
    prose: list[Figure]
    other_rules: list[Figure]
    """In the other blocks under its heading."""
    other_prose: list[Figure]
    """In the other paragraphs and the tables under its heading."""

    def mismatch(self, rule: Figure, prose: Figure) -> Mismatch:
        above = [name for (_, name), line in self.declared.items() if line <= rule.place.line]
        return Mismatch(rule, prose, above[-1] if above else "")


class Mismatch(NamedTuple):
    rule: Figure
    prose: Figure
    subject: str
    """The name of the declaration in which the rule's figure stands, if any."""


def passages(model: d.Model, file: str | None = None) -> list[Passages]:
    """Of the whole rulebook, or of one file."""
    lines: dict[str, list[tuple[int, Key]]] = {}
    for key, declaration in declared(model).items():
        if key[1].isidentifier():  # or else it is part of another, or the language made it
            lines.setdefault(declaration.place.file, []).append((declaration.place.line, key))
    documents = (document for document in model.documents if file in (None, document.file))
    return [
        found for document in documents for found in _passages(document, sorted(lines.get(document.file, ())))
    ]


def _passages(document: Document, lines: list[tuple[int, Key]]) -> Iterator[Passages]:
    """A block restates the paragraphs since the block before it; or, if there are none, those after it."""
    sections: dict[int, tuple[list[Passage], list[Passage], list[Passage]]] = {}
    cells = [Passage(row.line, " | ".join(row.cells)) for grid in document.grids for row in grid.rows]
    for kind, listed in enumerate((document.blocks, document.paragraphs, [*cells, *document.headings])):
        for passage in listed:
            heading = document.heading_above(passage.line)
            if (key := heading.line if heading else 0) in sections or not kind:
                sections.setdefault(key, ([], [], []))[kind].append(passage)
    for blocks, paragraphs, others in sections.values():
        rules = [_some(figures_in_block(document, block)) for block in blocks]
        prose: list[list[Figure]] = [[] for _ in range(len(blocks) + 1)]
        starts, above = [block.line for block in blocks], set()
        for paragraph in paragraphs:
            above.add(at := bisect_left(starts, paragraph.line))
            prose[at] += _some(figures_in_paragraph(document, paragraph))
        tabled = _some(figure for passage in others for figure in figures_in_paragraph(document, passage))
        for at, block in enumerate(blocks):
            own = prose[at] if at in above or 0 in above else prose[at + 1]
            around = slice(max(0, at - 3), at + 4)
            within = lines[bisect_left(lines, (block.line,)) : bisect_left(lines, (block.last_line + 1,))]
            names = {key: line for line, key in within}
            yield Passages(
                block, names, rules[at], own, [*chain(*rules[around])], [*tabled, *chain(*prose[around])]
            )


def _some(figures: Iterator[Figure]) -> list[Figure]:
    return list(islice(figures, _MOST_FIGURES + 1))


def mismatches_in(every: list[Passages]) -> Iterator[Mismatch]:
    declaring = {name: found for found in every for _, name in found.declared}
    for found in every:
        names = declaring.keys() & re.findall(r"\w+", found.block.text.lower())
        used = {declaring[name].block: declaring[name].rules for name in names}
        yield from _mismatches(found, [*chain(*used.values())])


def _mismatches(found: Passages, used: list[Figure]) -> Iterator[Mismatch]:
    """`used` are the figures of the rules and settings that the block uses."""
    if max(len(found.rules), len(found.prose)) > _MOST_FIGURES:
        return
    own, nearby = _with_sums(found.rules), _with_sums([*found.other_rules, *used])
    rules = [rule for rule in found.rules if _is_lacking(rule, found.prose, found.other_prose)]
    prose = [said for said in found.prose if _is_lacking(said, own, nearby)]
    pairs = [
        *product(rules, prose),
        *((rule, said) for rule in rules for said in found.prose if _is_nearer(rule, said, nearby)),
        *(
            (rule, said)
            for said in prose
            for rule in found.rules
            if _is_nearer(said, rule, found.other_prose)
        ),
    ]
    scored = [(_score(rule, said, rules, prose), rule, said) for rule, said in pairs]
    taken: set[Figure] = set()
    for score, rule, said in sorted(scored, key=lambda pair: -pair[0]):
        if score >= _CLOSE and not taken & {rule, said}:
            taken |= {rule, said}
            if not is_meant(rule.place):
                yield found.mismatch(rule, said)


def _is_lacking(figure: Figure, opposite: list[Figure], further_off: list[Figure]) -> bool:
    """Further off, or in a range, the same number may well be there for some other thing."""
    for other in (*opposite, *further_off):
        # An example may well use the number next to a threshold.
        is_beside = (
            other.aside and other.cut is None and figure.cut is not None and other.value != figure.value
        )
        if figure.agrees_with(other) and not is_beside:
            related = figure.role == other.role != "amount" or figure.stems & other.stems
            if related or (other in opposite and not (other.aside and figure.cut is not None)):
                return False
    return not figure.aside


def _is_nearer(lacking: Figure, figure: Figure, others: list[Figure]) -> bool:
    """Whether a figure has more to do with one that is lacking than with any of the others that bear it out."""
    if figure.aside or figure.agrees_with(lacking):
        return False
    if figure.value == lacking.value and None not in (figure.cut, lacking.cut):
        return True  # `> 5` for "5 or more"
    if re.search(r"\b(show|aim) ", lacking.place.source[: lacking.place.column]):
        return False  # a question may ask about any number
    rivals = (figure.likeness(other) for other in others if figure.agrees_with(other))
    return min(figure.value, lacking.value) > 1 and figure.likeness(lacking) > max([1, *rivals])


def _with_sums(stated: list[Figure]) -> list[Figure]:
    """A rule may roll the dice of `2d6` one at a time."""
    dice = [figure for figure in stated if figure.role == "dice"]
    sides = [figure.value for figure in dice]
    counts = frozenset(figure.value for figure in stated if figure.role == "amount" or figure.aside)
    return stated + [
        replace(die, count=None) if sides.count(die.value) > 1 else replace(die, also=die.also | counts - {1})
        for die in dice
        if die.count == 1
    ]


def _score(rule: Figure, said: Figure, rules: list[Figure], prose: list[Figure]) -> int:
    """The evidence that the two are for the same thing."""
    same_role, named = rule.role == said.role, bool(rule.stems & said.stems)
    alone = _is_alone(rule, rules) and _is_alone(said, prose)
    if "kept" in (rule.role, said.role):
        return same_role * _CLOSE
    if "dice" in (rule.role, said.role):
        alike = rule.value == said.value or rule.count == (said.count or 1)
        return same_role * (1 + 2 * named + 2 * alone + alike)
    if not rule.value or (rule.value == 1 and not (named and same_role)):
        return 0  # rules are full of these, and prose seldom spells them out
    low, high = sorted((rule.value, said.value))
    near = 2 if high - low <= 1 else 1 if high <= max(low * 3 / 2, low + 2) else 0 if high <= 2 * low else -2
    role = int(same_role) if "amount" in (rule.role, said.role) else 2 if same_role else -2
    return 2 * named + near + role + alone


def _is_alone(figure: Figure, side: list[Figure]) -> bool:
    return all(other.value == figure.value for other in side if other.role == figure.role)
