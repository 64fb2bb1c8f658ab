"""Reading tables, lists and records, and holding values to their declared ranges."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from math import floor, prod
from typing import TYPE_CHECKING, Any

from odds.exact.faults import Fault, RowFault
from odds.exact.spread import Spread, certain
from odds.exact.tail import Undecided
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.values import Record, in_words

if TYPE_CHECKING:
    from odds.exact.engine import Engine


def field(node: s.Field, record: Record) -> Any:
    value = record.values[record.names.index(node.name)]
    if value is None:
        raise Fault("gap", node, f"this row's `{node.name}` is blank")
    return value


def reader(engine: Engine, node: s.Lookup) -> tuple[Callable[[Any, Any], Any], bool]:
    """The function that reads a list or table, and whether it gives a spread (the cells hold dice)."""
    holder = node.holder
    rolls = (
        isinstance(holder, s.Call)
        and holder.kind == "table"
        and engine.model.target(holder).has_dice(node.column)
    )
    known: dict[tuple[d.Table, Any], Any] = {}

    def read(source: Any, key: Any) -> Any:
        if isinstance(source, tuple):
            if not 1 <= key <= len(source) or type(key) is not int:
                floor(key)  # a symbol first sets apart the values at which it is whole
                raise Fault("out-of-range", node, f"a list of {len(source)} has no item {in_words(key)}")
            return source[key - 1]
        if (source, key) not in known or engine.script:
            known[source, key] = _entry(engine, node, source, key, rolls)
        return known[source, key]

    return read, rolls


def _entry(engine: Engine, node: s.Lookup, table: d.Table, key: Any, rolls: bool) -> Any:
    candidates = table.rows_near(key)
    engine.meter.spend(10 + 2 * len(candidates))
    rows = [row for row in candidates if row.covers(key)]
    said = engine.model.say(key)
    if not rows:
        raise RowFault("gap", node, f"no row for {said}", table, key)
    if len(rows) > 1:
        lines = " and ".join(str(row.place.line) for row in rows)
        raise RowFault("overlap", node, f"several rows for {said} (lines {lines})", table, key)
    engine.reached.add(rows[0])
    cells = dict(zip(table.names, (key, *rows[0].cells[1:]), strict=True))
    if node.column and cells[node.column] is None:
        raise Fault("gap", node, f"the table `{table.name}` leaves `{node.column}` blank for {said}")
    names = (node.column,) if node.column else tuple(sorted(cells))

    def entry(values: tuple[Any, ...]) -> Any:
        return values[0] if node.column else Record(names, values)

    if not rolls:
        return entry(tuple(cells[name] for name in names))
    parts = [
        engine.evaluate(cell) if isinstance(cell := cells[name], s.Expr) else certain(cell) for name in names
    ]
    engine.meter.limits.enforce(
        "outcomes", prod(len(part.weights) for part in parts), "this row has", node.place
    )
    together = product(*(part.weights.items() for part in parts))
    weights = {entry(tuple(v for v, _ in items)): prod(w for _, w in items) for items in together}
    return Spread(weights, prod(part.total for part in parts))


def hold(engine: Engine, node: s.Node, what: str, value: Any, domain: d.Domain, low: Any, high: Any) -> None:
    """Note a value that is outside its domain. The value itself stands: the rules are followed as written."""
    if domain.kind == "chance":
        low, high = 0, 1
    try:
        if domain.options:
            problem = None if value in domain.options else f"not one of {domain}"
        elif low is not None and value < low:
            problem = f"below {in_words(low)}"
        else:
            problem = f"above {in_words(high)}" if high is not None and value > high else None
    except Undecided:
        engine.undecided = True
        return
    if problem:
        said = f"{value.low} or more" if getattr(value, "low", None) is not None else engine.model.say(value)
        engine.drop(Fault("out-of-range", node, f"{what} can be {said}, which is {problem}"))


def holding_arguments(engine: Engine, node: s.Call, call: Callable[..., Any]) -> Callable[..., Any]:
    """Holds each argument to the range that its parameter declares for itself."""
    parameters = engine.model.target(node).parameters
    held = [(index, one) for index, one in enumerate(parameters) if one.domain and not one.inherited]

    def checked(*values: Any) -> Any:
        for index, one in held:
            what = f"`{one.name}` of `{node.name}`"
            hold(engine, node.arguments[index], what, values[index], one.domain, *one.domain.bounds)
        return call(*values)

    return checked if held else call
