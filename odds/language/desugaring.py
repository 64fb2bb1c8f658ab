"""Desugaring: decks, symbol dice, charts and ordered outcomes, written out in plainer syntax.

A rulebook's own names are read in lower case, so a variable with a capital letter can never hide one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from odds.errors import Place, RulebookError
from odds.language import declarations as d
from odds.language import syntax as s


def temporary(role: str, place: Place) -> s.Word:
    return s.Word(place, f"{role}{place.line}_{place.column}")


def _apply(place: Place, name: str, *operands: s.Expr | int) -> s.Expr:
    return s.Operation(place, name, tuple(s.Literal(place, x) if isinstance(x, int) else x for x in operands))


def _once(value: s.Expr, role: str, body: Callable[[s.Expr], s.Expr]) -> s.Expr:
    """A body that may mention the value many times, though it is rolled only once."""
    if isinstance(value, s.Word | s.Literal):
        return body(value)
    word = temporary(role, value.place)
    return s.Let(value.place, word.name, value, body(word))


def _guarded(value: s.Expr, test: s.Expr, about: s.Expr, fault: str) -> s.Expr:
    """The value where the test holds, and elsewhere a fault, in whose words `{}` stands for `about`."""
    place = about.place
    if isinstance(about, s.Word):
        message = s.Message(place, fault.replace("{}", f"{{{about.name}}}"), (about,))
    else:
        message = s.Message(place, fault.replace("{}", place.text))
    return s.Conditional(place, test, value, s.OutOfRange(place, message))


def _mapped(items: s.Expr, role: str, change: Callable[[s.Word], s.Expr]) -> s.Expr:
    item = temporary(role, items.place)
    return s.Each(items.place, (s.Binder(items.place, item.name, items),), change(item))


# Keeping and dropping


def kept(items: s.Expr, size: int | None, keeps: Sequence[s.Modifier]) -> s.Expr:
    """What keeping and dropping in turn leave of a list, whose size may be known."""
    for keep in keeps:
        place, end = keep.place, "highest" if keep.kind in ("kh", "dl") else "lowest"
        size = _left_by(keep, size)
        if size is None and keep.kind[0] == "d":
            help = "write out each number, or say how many to keep"
            raise RulebookError("it is not known how many dice this drops from", place, help)
        items = _apply(place, end, keep.amount if size is None else size, items)
    return items


def _left_by(keep: s.Modifier, size: int | None) -> int | None:
    number = getattr(keep.amount, "value", None)
    if size is None or type(number) is not int or number < 0:
        return None
    return min(size, number) if keep.kind[0] == "k" else max(0, size - number)


def scored(place: Place, items: s.Expr, modifiers: Sequence[s.Modifier]) -> s.Expr:
    """The sum of a list, or else its successes less its failures."""
    item, binders = temporary("Total", place), []
    worth: s.Expr = s.Literal(place, 0)
    for kind, score in (("successes", 1), ("failures", -1)):
        for test in (modifier for modifier in modifiers if modifier.kind == kind):
            target = temporary("Target", test.place)
            binders.append(s.Binder(place, target.name, _apply(place, "list", test.amount)))
            worth = s.Conditional(
                place, _apply(place, test.sign, item, target), s.Literal(place, score), worth
            )
    each = s.Each(place, (*binders, s.Binder(place, item.name, items)), worth)
    return _apply(place, "sum", each if binders else items)


def kept_in_turn(dice: s.Dice) -> s.Expr:
    """Dice that are kept or dropped more than once, as a pool and what is picked from it."""
    counting = [modifier for modifier in dice.modifiers if modifier.kind in ("successes", "failures")]
    first, *later = dice.keeps
    size = _left_by(first, getattr(dice.count, "value", None))
    if dice.explode not in (None, "compound") and (
        first.kind[0] == "d" or size != getattr(first.amount, "value", 0)
    ):
        size = None  # extra dice may add to what is left
    # A pool cannot itself keep among dice that add dice.
    outside = [first] if dice.explode == "extra" else []
    own = tuple(modifier for modifier in dice.modifiers if modifier not in (*outside, *later, *counting))
    items = kept(kept(replace(dice, modifiers=own, pool=True), None, outside), size, later)
    return items if dice.pool else scored(dice.place, items, counting)


# Copies, decks and bags


def how_many(count: s.Expr) -> s.Expr:
    """A count of things, which is a fault unless it is a whole number from 0 up."""
    if isinstance(count, s.Literal) and type(count.value) is int and count.value >= 0:
        return count
    return _apply(count.place, "how many", count)


def copies(count: s.Expr) -> s.Binder:
    """Goes round once for each copy."""
    place = count.place
    return s.Binder(place, temporary("Copy", place).name, _apply(place, "..", 1, how_many(count)))


def as_list(part: s.Expr, depth: int) -> s.Expr:
    """A single item (depth 0), a list, or a list of lists, as one plain list."""
    if depth < 2:
        return part if depth else _apply(part.place, "list", part)
    inner, item = temporary("Part", part.place), temporary("Item", part.place)
    binders = s.Binder(part.place, inner.name, part), s.Binder(part.place, item.name, inner)
    return s.Each(part.place, binders, item)


def taken(place: Place, deck: s.Expr, cards: s.Expr, depth: int) -> s.Expr:
    """The deck less one card (depth 0) or a list of them, which it must have."""

    def rest(wanted: s.Expr) -> s.Expr:
        listed = as_list(wanted, depth)
        lacking = _apply(place, "count", _apply(place, "without", listed, deck))
        has = _apply(place, "==", lacking, 0) if depth else _apply(place, "in", wanted, deck)
        left = _apply(place, "without", deck, listed)
        return _guarded(left, has, wanted, f"`{deck.place.text}` has no {{}} to take")

    return _once(cards, "Taken", rest)


def with_part_set(target: s.Expr, sign: str, value: s.Expr) -> s.Expr:
    """The whole variable, once an item or part of it has been set (`=`) or changed (`+`, `-`, `*`)."""

    def rewritten(part: s.Expr, new: Callable[[s.Expr], s.Expr]) -> s.Expr:
        """`new` is given the part as it stands. Each position is worked out only once."""
        place = part.place
        if isinstance(part, s.Field):
            name = s.Literal(place, part.name)
            return rewritten(
                part.record,
                lambda old: _apply(place, "replaced", old, name, new(s.Field(place, old, part.name))),
            )
        if not isinstance(part, s.Lookup):
            return new(part)

        def item_set(old: s.Expr, key: s.Expr) -> s.Expr:
            return _apply(place, "replaced", old, key, new(s.Lookup(place, old, key)))

        return rewritten(part.holder, lambda old: _once(part.key, "Position", partial(item_set, old)))

    return rewritten(target, lambda old: value if sign == "=" else _apply(value.place, sign, old, value))


# Ordered outcomes


def position(outcome: s.Expr, order: d.Note) -> s.Expr:
    """Where an outcome stands in its order, the lowest being 1."""
    place, options = outcome.place, order.options
    if isinstance(outcome, s.Literal):
        return s.Literal(place, options.index(outcome.value) + 1)

    def found(name: s.Expr) -> s.Expr:
        number: s.Expr = s.Literal(place, len(options))
        for at in range(len(options) - 1, 0, -1):
            test = _apply(place, "==", name, s.Literal(place, options[at - 1]))
            number = s.Conditional(place, test, s.Literal(place, at), number)
        listed = _apply(place, "in", name, s.Literal(place, options))
        return _guarded(number, listed, name, f"{{}} has no place in the order of `{order.name}`")

    return _once(outcome, "Outcome", found)


def by_position(node: s.Operation, order: d.Note) -> s.Expr:
    """A comparison of outcomes, or a function of a list of them, done on their positions."""
    place, (*counts, items) = node.place, node.operands
    if node.name not in ("min", "max", "sorted", "highest", "lowest"):
        return _apply(place, node.name, *(position(operand, order) for operand in node.operands))
    picked = _apply(place, node.name, *counts, _mapped(items, "Outcome", lambda word: position(word, order)))
    options = s.Literal(place, order.options)
    if node.name in ("min", "max"):
        return s.Lookup(place, options, picked)
    return _mapped(picked, "Position", lambda number: s.Lookup(place, options, number))


# Symbol dice


def symbol_die(place: Place, faces: Sequence[Mapping[str, int]], symbols: Mapping[str, d.Symbol]) -> s.Expr:
    """One of the faces, as a record of how many it has of every symbol."""
    names = tuple(sorted(symbols))

    def record(face: Mapping[str, int]) -> s.Expr:
        counts = (max(0, face.get(name, 0) - face.get(symbols[name].cancels, 0)) for name in names)
        return s.RecordOf(place, names, tuple(s.Literal(place, count) for count in counts))

    die = s.Dice(place, s.Literal(place, 1), s.Literal(place, len(faces)))
    return s.Lookup(place, _apply(place, "list", *map(record, faces)), die)


def symbols_left(node: s.Field, symbol: d.Symbol) -> s.Expr:
    """How many of a symbol a pool has after cancelling. It is one sum, which a pool's fold can carry."""
    place = node.place

    def net(face: s.Word) -> s.Expr:
        own = s.Field(place, face, symbol.name)
        return _apply(place, "-", own, s.Field(place, face, symbol.cancels)) if symbol.cancels else own

    total = _apply(place, "sum", _mapped(node.record, "Face", net))
    return _apply(place, "max", _apply(place, "list", 0, total)) if symbol.cancels else total


# Tables


def _table(table: d.Table, place: Place) -> s.Expr:
    return s.Call(place, table.name, (), "table")


def row_at(place: Place, table: d.Table, position: s.Expr) -> s.Expr:
    keys = s.Literal(place, tuple(row.key for row in table.rows))
    return s.Lookup(place, _table(table, place), s.Lookup(place, keys, position))


def all_rows(place: Place, table: d.Table) -> s.Expr:
    keys = s.Literal(place, tuple(row.key for row in table.rows))
    return _mapped(keys, "Key", lambda key: s.Lookup(place, _table(table, place), key))


def chart_cell(place: Place, chart: d.Table, headings: d.Table, row: s.Expr, column: s.Expr) -> s.Expr:
    """The headings give a column's number, and halving the columns leads to it."""

    def halved(key: s.Expr, number: s.Expr, low: int, high: int) -> s.Expr:
        if low == high:
            return s.Lookup(place, _table(chart, place), key, chart.names[low])
        middle = (low + high) // 2
        halves = halved(key, number, low, middle), halved(key, number, middle + 1, high)
        return s.Conditional(place, _apply(place, "<=", number, middle), *halves)

    heading = s.Lookup(place, _table(headings, place), column, headings.names[1])
    last = len(headings.rows)
    return _once(row, "Row", lambda key: _once(heading, "Column", lambda n: halved(key, n, 1, last)))


def capped(key: s.Expr, table: d.Table) -> s.Expr:
    """The key, brought back to the nearest row if it is past either end."""
    lows, highs = zip(*(stretch for row in table.rows for stretch in row.stretches), strict=True)
    if None not in lows:
        key = _apply(key.place, "max", _apply(key.place, "list", key, min(lows)))
    if None not in highs:
        key = _apply(key.place, "min", _apply(key.place, "list", key, max(highs)))
    return key


class Rolling:
    """Rolls on a table until no roll is due.

    How many rows are found does not depend on which they are. So one rule counts them, and they are then a pool of
    like rolls, which need never be listed.
    """

    def __init__(self, table: d.Table, is_capped: bool) -> None:
        assert table.die
        self._table, self._place = table, table.place
        self._name = f"roll({table.name}{', capped' * is_capped})"
        self._key, modifier = s.Word(table.place, "result"), s.Word(table.place, "modifier")
        rolled = _apply(table.place, "+", table.die, modifier)
        self._roll = s.Assign(table.place, "result", capped(rolled, table) if is_capped else rolled)
        further = tuple(key for line in table.further for key in line.keys)
        self._sorts = {"rows": _apply(table.place, "not", self._is_among(further))} | {
            f"rows_for_{line.keys[0]}": self._is_among(line.keys) for line in table.further if line.keeps
        }
        """The test for each sort of row that is found, under the name of its count."""

    def _is_among(self, keys: tuple[int, ...]) -> s.Expr:
        """A line for the number of a row such as `6+` is for all of that row."""
        place, key = self._place, self._key
        test = _apply(place, "in", key, s.Literal(place, keys))
        for low, high in (stretch for row in self._table.rows for stretch in row.stretches):
            if (end := low if high is None else high if low is None else None) is not None and end in keys:
                beyond = _apply(place, ">" if high is None else "<", key, end)
                test = s.Conditional(place, test, s.Literal(place, True), beyond, "or")
        return test

    def _rule(self, name: str, part: str, *body: s.Line) -> d.Rule:
        modifier = d.Input(self._place, "modifier", "")
        return d.Rule(self._place, name, f"Rolling on {self._table.title}", (modifier,), body, rolling=part)

    def rules(self) -> list[d.Rule]:
        place = self._place
        row = s.Lookup(place, _table(self._table, place), self._key)
        return [
            self._counting(),
            *(
                self._rule(
                    f"{self._name} {sort}", "row", self._roll, s.Give(place, s.Given(place, row, test))
                )
                for sort, test in self._sorts.items()
            ),
        ]

    def _counting(self) -> d.Rule:
        place = self._place
        due, first = s.Word(place, "rolls_due"), s.Word(place, "first_roll")
        starts: dict[str, int] = {due.name: 1, first.name: True, **dict.fromkeys(self._sorts, 0)}

        def added(name: str, amount: int, test: s.Expr) -> s.Line:
            gain = s.Conditional(place, test, s.Literal(place, amount), s.Literal(place, 0))
            return s.Assign(place, name, _apply(place, "+", s.Word(place, name), gain))

        lines = [self._roll, added("rows", 1, self._sorts["rows"]), added(due.name, -1, self._sorts["rows"])]
        for line in self._table.further:
            times, no = s.Word(place, f"times_for_{line.keys[0]}"), s.Literal(place, False)
            counts = self._is_among(line.keys)
            if line.first_only:
                counts = s.Conditional(place, counts, first, no, "and")
            if line.most:
                counts = s.Conditional(place, counts, _apply(place, "<", times, line.most), no, "and")
                starts[times.name] = 0
            lines.append(added(due.name, line.count - 1, counts))
            lines += [added(f"rows_for_{line.keys[0]}", 1, counts)] if line.keeps else []
            lines += [added(times.name, 1, counts)] if line.most else []
        lines.append(s.Assign(place, first.name, s.Literal(place, False)))
        names = tuple(sorted(self._sorts))
        return self._rule(
            self._name,
            "count",
            *(s.Assign(place, name, s.Literal(place, start)) for name, start in starts.items()),
            s.Repeat(place, tuple(lines), _apply(place, "==", due, 0)),
            s.Give(place, s.RecordOf(place, names, tuple(s.Word(place, name) for name in names))),
        )

    def rows(self, place: Place, modifier: s.Expr) -> s.Expr:
        def found(added: s.Expr, counts: s.Expr, sort: str) -> s.Expr:
            each = s.Binder(place, "Row", _apply(place, "..", 1, s.Field(place, counts, sort)))
            return s.Each(place, (each,), s.Call(place, f"{self._name} {sort}", (added,), "rule"))

        def pool(added: s.Expr) -> s.Expr:
            counting = s.Call(place, self._name, (added,), "rule")
            return _once(
                counting,
                "Found",
                lambda n: _apply(place, "pool", *(found(added, n, sort) for sort in self._sorts)),
            )

        return _once(modifier, "Modifier", pool)
