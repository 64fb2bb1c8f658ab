"""Best play in words and as tables, with only what each choice turns on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

import odds
from odds.answers.plans import UNSET, mix_in_words
from odds.answers.wording import decimal, percent
from odds.dice.bounds import Figure, middle
from odds.language.secrets import HISTORY
from odds.language.values import Value, in_words

Key = tuple[object, ...]
Choices = dict[Key, str]
"""What is chosen, by the values of some columns."""
_ANY, _OTHER = "any", "any other"
_MOST_OPTIONS, _MOST_PLACES, _LONG_LIST, _FEW_ROWS = 4, 12, 8, 4


class Table(NamedTuple):
    player: str
    """In a game of two, on the first of that player's tables."""
    headings: list[str]
    rows: list[list[str]]
    caption: str = ""
    """For a grid: what its cells are."""


def worth_in_words(plan: odds.Plan, worth: Figure, places: int = 2) -> str:
    if plan.aim == "chance":
        return percent(worth) if places == 2 else f"{decimal(worth * 100, places)}%"
    return f"{decimal(worth, places)} {plan.unit}" if plan.aim == "wait" else decimal(worth, places + 1)


def worths(plan: odds.Plan, advice: odds.Advice, most: int | None = _MOST_OPTIONS) -> list[str]:
    """The options, best first, with enough digits to tell apart any two that differ."""
    valued = [option for option in advice.options if option.worth is not None]
    if advice.worth is None or len(advice.options) < 2:
        return []
    best = middle(advice.worth)
    valued.sort(key=lambda option: (abs(middle(cast(Figure, option.worth)) - best), -option.share))
    figures = [cast(Figure, option.worth) for option in valued[:most]]
    places = 2
    while places < _MOST_PLACES and len({worth_in_words(plan, f, places).lstrip("≈") for f in figures}) < len(
        {figure for figure in figures if isinstance(figure, Fraction)}
    ):
        places += 1
    said = [f"{o.text}: {worth_in_words(plan, f, places)}" for o, f in zip(valued, figures, strict=False)]
    said += [f"{option.text}: may never end" for option in advice.options if option.worth is None]
    left = len(advice.options) - len(said := said[:most])
    return [*said, f"and {left:,} more"] if left else said


def from_there(plan: odds.Plan, advice: odds.Advice) -> str:
    """The aim's figure in one situation, as a sentence; or nothing, where it has none."""
    if advice.worth is None:
        return ""
    noun = "Chance" if plan.aim == "chance" else "Mean"
    whose = ", for the player" if advice.player else ""
    return f"{noun} from there{whose}: {worth_in_words(plan, advice.worth)}"


def no_advice(plan: odds.Plan) -> str:
    """Why a plan has no rows."""
    if not plan.where:
        return "there is nothing to choose"
    if plan.lost:
        goal = "it cannot end any more" if plan.aim == "mean" else "the goal is lost"
        return f"from there {goal}, whatever is chosen"
    return "no choice comes up there: the game is over, or the plan does not get there from these inputs"


def footnotes(plan: odds.Plan) -> list[str]:
    cut = f"This covers the {len(plan.rows):,} situations nearest the start, and not the other {plan.unlisted:,}"
    return [*([plan.knowledge] if plan.knowledge and plan.rows else []), *([cut] if plan.unlisted else [])]


def is_told_in_full(plan: odds.Plan) -> bool:
    """Whether `plan_lines` leaves nothing for a table."""
    return len(plan.rows) <= (_FEW_ROWS if plan.where else len({row.player for row in plan.rows[:3]}))


def plan_lines(plan: odds.Plan) -> tuple[list[str], str]:
    """The first move of each player, or all that was looked up; and what the options of a lone first move are worth."""
    notes = footnotes(plan) if is_told_in_full(plan) else []
    if plan.where and plan.rows and is_told_in_full(plan):
        return [line for row in plan.rows for line in _looked_up(plan, row) if line] + notes, ""
    first = {row.player: row for row in reversed(plan.rows)}
    lines = []
    for player in dict.fromkeys(row.player for row in plan.rows):
        lines.append(f"{player}: {first[player].text}" if player else first[player].text)
    options = "; ".join(worths(plan, plan.rows[0])) if len(lines) == 1 else ""
    return (lines or [no_advice(plan)]) + notes, options


def _looked_up(plan: odds.Plan, advice: odds.Advice) -> list[str]:
    apart = (
        f"{title_in(plan, name)} {UNSET if value is None else in_words(value)}"
        for name in dict.fromkeys(name for row in plan.rows for name in row.situation)
        for value in [advice.situation.get(name)]
        if any(row.situation.get(name) != value for row in plan.rows) and not _is_long(value)
    )
    lead = ", ".join(filter(None, (advice.player, *apart)))
    said = f"{lead}: {advice.text}" if lead else advice.text
    return [said, from_there(plan, advice), "; ".join(worths(plan, advice, most=None))]


def _is_long(value: object) -> bool:
    return type(value) is tuple and len(value) > _LONG_LIST


def title_in(plan: odds.Plan, name: str) -> str:
    return plan.titles.get(name, name.replace("_", " ").capitalize())


@dataclass(frozen=True)
class Plans:
    book: odds.Rulebook
    plan: odds.Plan

    def title(self, name: str) -> str:
        return title_in(self.plan, name)

    def said(self, value: object) -> str:
        return UNSET if value is None else self.book.name_of(value)

    def tables(self, room: int = 24, width: int = 200) -> list[Table]:
        """One for each choice. Values that share a row stand as a range, or as a list of up to `room` characters.

        A choice that turns on two numbers is a grid, if that is no wider than `width`.
        """
        tables: list[Table] = []
        for (player, choose), (names, choices) in self._reduced.items():
            best = f"Best: {choose}".replace("_", " ")
            whose = "" if any(table.player == player for table in tables) else player or ""
            grid = _grid(choices) if len(names) == 2 else None
            if grid and sum(2 + max(map(len, column)) for column in zip(*grid, strict=True)) + 12 <= width:
                caption = f"{best}, with {self.title(names[1])} across"
                headings = [self.title(names[0]), *grid[0][1:]]
                tables.append(Table(whose, headings, grid[1:], caption))
            elif names:
                tables.append(Table(whose, [*map(self.title, names), best], [*self._merged(choices, room)]))
            else:
                tables.append(Table(whose, ["When", best], [["always", *choices.values()]]))
        return tables

    @cached_property
    def _reduced(self) -> dict[tuple[str | None, str], tuple[list[str], Choices]]:
        """Kept, since a screen may try several widths."""
        groups: dict[tuple[str | None, str], list[odds.Advice]] = {}
        for row in self.plan.rows:
            groups.setdefault((row.player, row.choose), []).append(row)
        players = list(dict.fromkeys(player for player, _ in groups))
        return {key: self._deciding(groups[key]) for key in sorted(groups, key=lambda k: players.index(k[0]))}

    def _deciding(self, rows: Sequence[odds.Advice]) -> tuple[list[str], Choices]:
        """The columns that the choice turns on. Lists and histories come last, and are the first to be left out."""
        names = list(dict.fromkeys(name for row in rows for name in row.situation))
        columns = {name: [row.situation.get(name) for row in rows] for name in names}
        names.sort(key=lambda name: name == HISTORY or any(type(value) is tuple for value in columns[name]))
        cells = list(map(self._cell, rows))

        def keys(kept: list[str]) -> list[Key]:
            return list(zip(*(columns[name] for name in kept), strict=True)) or [()] * len(rows)

        # A history or a pile tells nearly everything, but a player looks first for the plain states.
        telling = {name for name in names if name == HISTORY or any(map(_is_long, columns[name]))}
        for name in reversed(names.copy()):
            ignored = {name} if name in telling else {name, *telling}
            fewer = keys([other for other in names if other not in ignored])
            told = cells if name in telling or telling.isdisjoint(names) else columns[name]
            if len(set(fewer)) == len(set(zip(fewer, told, strict=True))):
                names.remove(name)
        for name in names:
            columns[name] = self._shortened(columns[name])
        return names, dict(zip(keys(names), cells, strict=True))

    def move(self, row: odds.Advice) -> str:
        """What to do, in a few words."""
        return (
            row.played[0].text
            if len(row.played) == 1
            else f"{row.choose.replace('_', ' ')} {self._cell(row)}"
        )

    def _cell(self, row: odds.Advice) -> str:
        if row.is_mixed:
            return mix_in_words((self.said(option.choice), option.share) for option in row.played)
        return row.played[0].text if type(row.choice) is tuple and row.options else self.said(row.choice)

    def _shortened(self, column: list[Value]) -> list[Value]:
        """A long pile is told by what has gone from it."""
        piles = [value for value in column if type(value) is tuple]
        if len(piles) < len(column) or not _is_long(fullest := max(piles, key=len)):
            return column
        whole, counts = Counter(fullest), list(map(Counter, piles))
        if not all(count <= whole for count in counts):
            return column
        gone = (tuple((whole - count).elements()) for count in counts)
        return [_Words(f"less {self.said(cards)}" if cards else "all") for cards in gone]

    def _merged(self, choices: Choices, room: int) -> Iterator[list[str]]:
        """Rows, in which the values of the first column that lead to the same choices stand together."""
        depth, distinct = len(next(iter(choices))), set(choices.values())
        if len(distinct) == 1:
            yield [*[_ANY] * depth, *distinct]
            return
        groups = _runs(choices)
        if depth == 1 and not _is_short(groups[0][0][-1]):
            ((usual, count),) = Counter(choices.values()).most_common(1)
            if count > 2 and 2 * count > len(choices):
                yield from ([self.said(key[0]), cell] for key, cell in choices.items() if cell != usual)
                yield [_OTHER, usual]
                return
        labelled: list[tuple[list[str], Choices]] = []
        open_rows: dict[frozenset[tuple[Key, str]], list[str]] = {}
        for values, rest in groups:
            label = _span(values) if len(values) > 1 else self.said(values[0])
            alike = frozenset(rest.items())
            labels = open_rows.get(alike) if _is_short(values[0]) else None
            if labels and len(", ".join((*labels, label))) <= room:
                labels.append(label)
            else:
                labelled.append((labels := [label], rest))
                if _is_short(values[0]):
                    open_rows[alike] = labels
        for labels, rest in labelled:
            yield from ([", ".join(labels), *row] for row in self._merged(rest, room))


class _Words(str):
    """A value that has been put in words, which may have commas."""


def _is_short(value: object) -> bool:
    return not (
        isinstance(value, tuple | _Words) or (isinstance(value, str) and " " in value) or value is None
    )


def _span(values: Sequence[object]) -> str:
    low, high = sorted(cast("list[int]", [values[0], values[-1]]))
    return str(low) if low == high else f"{low} to {high}"


def _runs(choices: Choices) -> list[tuple[list[object], Choices]]:
    """The values of the first column, with the choices over the rest. Neighbouring numbers that agree are one run."""
    groups: dict[object, Choices] = {}
    for (first, *others), cell in choices.items():
        groups.setdefault(first, {})[tuple(others)] = cell
    if not all(type(value) is int for value in groups):
        return [([value], rest) for value, rest in groups.items()]
    runs: list[tuple[list[object], Choices]] = []
    for value in sorted(cast("dict[int, Choices]", groups)):
        rest, last = groups[value], runs[-1][1] if runs else {}
        shared = rest.keys() & last.keys()
        is_plain = bool(last) and len({*rest.values(), *last.values()}) == 1
        if is_plain or (shared and all(rest[key] == last[key] for key in shared)):
            runs[-1][0].append(value)
            last |= rest
        else:
            runs.append(([value], rest))
    return runs


def _grid(choices: Choices) -> list[list[str]] | None:
    """With a row of headings on top. A situation that cannot arise is left blank."""
    if not all(type(value) is int for key in choices for value in key):
        return None
    rows = _runs(choices)
    columns = _runs({(key[0], at): cell for at, (_, rest) in enumerate(rows) for key, cell in rest.items()})
    if min(len(rows), len(columns)) < 2:
        return None
    cells = ([_span(values), *(c.get((at,), "") for _, c in columns)] for at, (values, _) in enumerate(rows))
    return [["", *(_span(values) for values, _ in columns)], *cells]
