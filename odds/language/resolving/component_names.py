"""Resolves the uses of a game's components (decks, pools, symbol dice, charts and roll tables), and desugars them."""

from __future__ import annotations

from dataclasses import replace

from odds.errors import Place, RulebookError, suggest
from odds.language import declarations as d
from odds.language import desugaring, slips
from odds.language import syntax as s
from odds.language.diagnostics import Diagnostics, FollowOn, is_stand_in
from odds.language.resolving.names import Resolver, Scope, unchangeable

_BLANKS = ("blank", "none")
_TAKE_TWO = {
    "highest": ("how many, and a list", "write highest(2, list); for just one, write max(list)"),
    "lowest": ("how many, and a list", "write lowest(2, list); for just one, write min(list)"),
    "selections": ("a list, or how many and a list", "write selections(dice), or selections(2, hand)"),
    "without": ("a list, and what to take out of it", "write without(hand, cards)"),
    "unpaired": ("two lists", "write unpaired(attack, defence)"),
}
"""What each of these functions takes, and how to write it."""


class ComponentResolver(Resolver):
    def __init__(self, model: d.Model, diagnostics: Diagnostics) -> None:
        super().__init__(model, diagnostics)
        self.made: dict[str, d.Rule] = {}
        """The rules that desugaring has written."""

    def body(self, lines: s.Block, scope: Scope) -> s.Block:
        """The lines of a rule, question or claim, which takes a fresh copy of each declared deck that it changes."""
        changed: dict[str, Place] = {}
        for node in s.walk(*lines):
            match node:
                case s.Deal():
                    changed[node.deck] = node.deck_place
                case s.Operation(name="whole deck", operands=(s.Word() as deck,)):
                    changed[deck.name] = deck.place
        fresh = [
            s.Assign(lines[0].place, name, s.Call(place, name, ()))
            for name, place in changed.items()
            if name not in scope and self._is_deck(name)
        ]
        return self.block((*fresh, *lines), scope)

    def _is_deck(self, name: str) -> bool:
        return name in self.model.rules and self.model.rules[name].deck

    def _deal(self, node: s.Deal, scope: Scope) -> s.Line:
        name = node.deck
        if name not in scope:
            if self._is_deck(name):
                help = f"to carry it on, declare `state {name} = {name}`; for a full one each step, `reshuffle {name}`"
                raise RulebookError("is this deck full again at each step?", node.deck_place, help)
            self.resolve(s.Word(node.deck_place, name), scope)
            help = f"make a pile of it first: pile = bag({name})"
            raise RulebookError(f"`{name}` is not a deck", node.deck_place, help)
        if node.name not in scope and node.name in self.model.settings:
            raise unchangeable(node, "keep what is drawn under a new name")
        deal = self._parts(node, scope)
        scope[node.name] = False
        return deal

    def _operation(self, node: s.Operation, scope: Scope) -> s.Expr:
        match node.name, node.operands:
            case "set", (target, s.Literal(value=str(sign)), value):
                (whole, *_) = (part for part in s.walk(target) if isinstance(part, s.Word))
                if whole.name not in scope:
                    if is_stand_in(self.resolve(whole, scope)):
                        raise FollowOn
                    raise unchangeable(whole, "keep a copy under a new name, and change that")
                return desugaring.with_part_set(self.resolve(target, scope), sign, self.resolve(value, scope))
            case "whole deck", (s.Word(name=name),):
                if not self._is_deck(name):
                    help = f"to start a pile afresh, write `{name} = ...`; or `shuffle discards into {name}`"
                    raise RulebookError(f"`{name}` is not a declared deck", node.place, help)
                return s.Call(node.place, name, (), "rule")
            case "rows", (count, s.Word() as table):
                return self._rows(node.place, count, table, scope)
            case "faces", faces:
                return desugaring.symbol_die(node.place, list(map(self._face, faces)), self.model.symbols)
            case "cell", _:
                return self._cell(node.place, *self._parts(node, scope).operands)
        resolved = super()._operation(node, scope)
        return slips.faulted(resolved, slips.in_range(resolved))

    def _rows(self, place: Place, count: s.Expr, word: s.Word, scope: Scope) -> s.Expr:
        """A table's rows as cards. The count may speak of the row's columns."""
        table = self.model.tables.get(word.name)
        if table is None:
            help = suggest(word.name, self.model.tables) or f"declare it: table {word.name}"
            raise RulebookError(f"there is no table named `{word.name}`", word.place, help)
        key, holder = desugaring.temporary("Key", place), s.Call(word.place, table.name, (), "table")
        copies = self.resolve(desugaring.copies(count), scope.new_child(dict.fromkeys(table.names, False)))
        for name in sorted(s.variables_read(copies)):
            copies.source = s.Let(count.place, name, s.Lookup(count.place, holder, key, name), copies.source)
        keys = s.Binder(place, key.name, s.Literal(place, tuple(row.key for row in table.rows)))
        return s.Each(place, (keys, copies), s.Lookup(place, holder, key))

    def _face(self, face: s.Expr) -> dict[str, int]:
        assert isinstance(face, s.RecordOf)
        symbols, counts = self.model.symbols, {}
        for name, count in zip(face.names, face.values, strict=True):
            assert isinstance(count, s.Literal) and isinstance(count.value, int)
            if name not in symbols and name not in _BLANKS:
                help = suggest(name, symbols) or "declare them like this: symbols hit cancels block, surge"
                if set(name) <= symbols.keys():
                    help = f"put a space between the symbols: {' '.join(count.place.text)}"
                self.diagnostics.note_undeclared(
                    RulebookError(f"there is no symbol `{name}`", count.place, help)
                )
                raise FollowOn
            counts[name] = count.value
        return counts

    def _cell(self, place: Place, holder: s.Expr, row: s.Expr, column: s.Expr) -> s.Expr:
        table = self._table(holder)
        if not (table and table.chart):
            help = f"declare it as `chart {table.name}`" if table else "read a list's item with one number"
            raise RulebookError("only a chart is read by a row and a column", place, help)
        self.model.modified.add(table.name)
        return desugaring.chart_cell(place, table, self.model.tables[table.headings], row, column)

    def _table(self, node: s.Expr) -> d.Table | None:
        return self.model.tables[node.name] if isinstance(node, s.Call) and node.kind == "table" else None

    def _function(self, node: s.Call, scope: Scope) -> s.Expr:
        return slips.faulted(self._built_in(node, scope), slips.in_call(node))

    def _built_in(self, node: s.Call, scope: Scope) -> s.Expr:
        if node.name == "roll":
            return self._roll(node, scope)
        if node.name == "rows":
            return desugaring.all_rows(node.place, self._table_of_rows(node, scope))
        if node.name not in ("pool", "bag", *_TAKE_TWO):
            return super()._function(node, scope)
        parts = [self._listed(self.resolve(argument, scope)) for argument in node.arguments]
        if node.name == "pool":
            return _pool(node.place, parts)
        if node.name != "bag" and len(parts) != 2 and (node.name, len(parts)) != ("selections", 1):
            wanted, help = _TAKE_TWO[node.name]
            raise RulebookError(f"`{node.name}` takes {wanted}", node.place, help)
        if node.name in ("highest", "lowest", "selections") and len(parts) == 2:
            parts[0] = desugaring.how_many(parts[0])
        return s.Operation(node.place, node.name, tuple(parts))

    def _table_of_rows(self, call: s.Call, scope: Scope) -> d.Table:
        table = self._table(self.resolve(call.arguments[0], scope)) if len(call.arguments) == 1 else None
        if not table or table.chart:
            raise RulebookError(
                "`rows` takes the name of a table", call.place, "for example: rows(weapons)[2]"
            )
        return table

    def _lookup(self, node: s.Lookup, scope: Scope) -> s.Expr:
        """A row that is picked by its position is the only one that is read."""
        holder = node.holder
        replaced = any("rows" in self.model.namespace(kind) for kind in ("rule", "process", "term"))
        if isinstance(holder, s.Call) and holder.name == "rows" and not replaced:
            table = self._table_of_rows(holder, scope)
            return desugaring.row_at(node.place, table, self.resolve(node.key, scope))
        return self._parts(node, scope)

    def _roll(self, node: s.Call, scope: Scope) -> s.Expr:
        """`roll(table)`, `roll(table + modifier)` or `roll(table + modifier, capped)`."""
        place, written = node.place, node.arguments
        capped = len(written) == 2 and isinstance(written[1], s.Word) and written[1].name == "capped"
        if len(written) != 1 + capped:
            help = "write roll(table), roll(table + 2) or roll(table + 2, capped)"
            raise RulebookError(f"`roll` takes one value, not {len(written)}", place, help)
        holder, changes = self.resolve(written[0], scope), []
        while isinstance(holder, s.Operation) and holder.name in ("+", "-"):
            changes.append(holder)
            holder = holder.operands[0]
        table = self._table(holder)
        if not (table and table.die):
            help = "for example: roll(weather).wind; dice roll by themselves, as in 2d6 + 1"
            raise RulebookError("`roll` takes a table whose first heading is dice", place, help)
        key = s.Literal(place, 0) if table.further else table.die
        for change in reversed(changes):
            key = replace(change, operands=(key, change.operands[1]))
            self.model.modified.add(table.name)
        if not table.further:
            return s.Lookup(place, holder, desugaring.capped(key, table) if capped else key)
        rolling = desugaring.Rolling(table, capped)
        self.made.update((rule.name, rule) for rule in rolling.rules())
        return rolling.rows(place, key)


def _pool(place: Place, written: list[s.Expr]) -> s.Expr:
    parts: list[s.Expr] = []
    for part in written:
        if isinstance(part, s.Dice):
            fits = all(modifier.kind != "successes" for modifier in part.modifiers)
            parts.append(replace(part, place=part.place if written[1:] else place, pool=True))
        elif fits := not _is_sum_of_dice(part):
            parts.append(part)
        if not fits:
            help = "for example: pool(5d6), or pool(2d6, d8); to count a total as one die, write [d6 + 1]"
            raise RulebookError("`pool` takes dice that do not count successes, and lists", part.place, help)
    if not parts:
        raise RulebookError("`pool` takes dice", place, "for example: pool(5d6), or pool(2d6, d8)")
    return (
        parts[0]
        if len(parts) == 1 and isinstance(parts[0], s.Dice)
        else s.Operation(place, "pool", tuple(parts))
    )


def _is_sum_of_dice(node: s.Expr) -> bool:
    if not (isinstance(node, s.Operation) and node.name in ("+", "-", "*", "/", "//")):
        return False
    return any(isinstance(part, s.Dice) or _is_sum_of_dice(part) for part in node.operands)
