"""Checks the expressions whose meaning depends on kinds: bags, pools, symbols and ordered outcomes."""

from __future__ import annotations

from dataclasses import replace

from odds.errors import RulebookError, suggest
from odds.language import declarations as d
from odds.language import desugaring, slips
from odds.language import syntax as s
from odds.language.checking.elaboration import Elaboration
from odds.language.checking.expression_checker import Environment, ExpressionChecker
from odds.language.desugaring import as_list, by_position, symbols_left
from odds.language.diagnostics import Diagnostics, FollowOn
from odds.language.types import ANY, NUMBER, TRUTH, Kind, list_of
from odds.language.values import listed

_COMPARISONS = ("<", "<=", ">", ">=", "between")
_PICKS = ("min", "max", "sorted", "highest", "lowest")


class CollectionChecker(ExpressionChecker):
    def __init__(self, model: d.Model, diagnostics: Diagnostics) -> None:
        super().__init__(model, diagnostics)
        self.elaboration = Elaboration()
        self._orders = [note for note in model.outcomes.values() if note.ordered]

    def _operation(self, node: s.Operation, known: Environment) -> Kind:
        if node.name in ("==", "!="):
            return self._equality(node, known)
        if node.name in ("bag", "pool"):
            return self._gathered(node, known)
        if node.name in ("without", "take"):
            return self._without(node, known)
        if node.name == "replaced":
            return self._replaced(node, known)
        if node.name == "selections":
            for count in node.operands[:-1]:
                self.expect(count, NUMBER, known)
            return list_of(list_of(self.expect(node.operands[-1], list_of(ANY), known).item, "bag"))
        if node.name == "sets" and (gathered := node.operands[0]).place == node.place:
            if self.kind(gathered, known).item.name == "list":
                self.elaboration.note(node, "slip", lambda: slips.faulted(node, slips.SETS_OF_LISTS))
        if not self._orders or node.name not in (*_COMPARISONS, *_PICKS):
            return super()._operation(node, known)
        found = [self.kind(operand, known) for operand in node.operands]
        if node.name in _PICKS:
            items = {node.operands[-1]: found[-1].item if found[-1].name == "list" else ANY}
        else:
            items = dict(zip(node.operands, found, strict=True))
        kinds = {kind.name for kind in items.values()}
        if kinds - {"any"} != {"name"}:
            self.elaboration.note(node, "numbers", certain="any" not in kinds)
            return ANY if kinds == {"any"} and node.name in _PICKS else self.applied(node, found)
        order = self._order(node, items)
        self.elaboration.note(node, order, lambda: by_position(node, order), certain="any" not in kinds)
        if node.name in _COMPARISONS:
            return TRUTH
        for count, kind in zip(node.operands[:-1], found, strict=False):
            self.fit(count, kind, NUMBER)
        outcome = Kind("name", frozenset(map(str, order.options)))
        return outcome if node.name in ("min", "max") else list_of(outcome)

    def _literal(self, node: s.Literal, known: Environment) -> Kind:
        kind = super()._literal(node, known)
        ordered = kind.name == "name" and any(node.value in order.options for order in self._orders)
        return kind._replace(like=frozenset([str(node.value)])) if ordered else kind

    def _order(self, node: s.Expr, items: dict[s.Expr, Kind]) -> d.Note:
        """The one order that has these outcomes."""
        orders = self._orders
        for item, kind in items.items():
            quoted = item.value if isinstance(item, s.Literal) else None
            names = frozenset([quoted]) if isinstance(quoted, str) else kind.names or kind.like
            fitting = [order for order in orders if not names or not names.isdisjoint(order.options)]
            if not fitting:
                among = (
                    f"the order of `{orders[0].name}`" if len(orders) == 1 else "any one order with the rest"
                )
                help = "give outcomes an order like this: outcomes grades = miss < graze < wound"
                raise RulebookError(f"`{min(names)}` is not in {among}", item.place, help)
            orders = [order for order in fitting if names.issubset(order.options)] or fitting
        if len(orders) > 1:
            either = listed([f"`{order.name}`" for order in orders], "or")
            help = f"give the parameter or the rule's result a range, such as `{orders[0].name}`"
            raise RulebookError(f"this could be in the order of {either}", node.place, help)
        return orders[0]

    def _gathered(self, node: s.Operation, known: Environment) -> Kind:
        """`bag` and `pool` take single items, lists, and lists of lists such as `2 of pack`."""
        item, depths, certain = ANY, [], True
        for part in node.operands:
            kind, depth = self.kind(part, known), 0
            certain &= kind != ANY
            while kind.name == "list" and depth < 2:
                kind, depth = kind.item, depth + 1
            if kind.name in ("list", "table"):
                help = "use numbers, named outcomes or records"
                raise RulebookError(f"{kind} cannot be one item of a {node.name}", part.place, help)
            item = self.fit(part, kind, item)
            depths.append(depth)
        is_plain = node.name == "pool" and depths == [0] and item == NUMBER and not self.model.rolls(node)

        def gathered() -> s.Expr:
            whole = replace(node, operands=tuple(map(as_list, node.operands, depths)))
            return slips.faulted(whole, slips.POOL_OF_A_NUMBER if is_plain else None)

        self.elaboration.note(node, tuple(depths), gathered, certain)
        return list_of(item, node.name)

    def _without(self, node: s.Operation, known: Environment) -> Kind:
        """What is taken out is one item, or a list of them."""
        items, others = node.operands
        held, taken = self.expect(items, list_of(ANY), known), self.kind(others, known)
        depth = int(taken.name == "list" and held.item.name != "list")
        self.fit(others, taken.item if depth else taken, held.item.opened())

        def written_out() -> s.Expr:
            items, others = node.operands
            if node.name == "take":
                return desugaring.taken(node.place, items, others, depth)
            return replace(node, operands=(items, as_list(others, depth)))

        self.elaboration.note(node, depth, written_out, certain=taken != ANY)
        return list_of(held.item, "bag" if node.name == "take" else held.gathered or "pool")

    def _replaced(self, node: s.Operation, known: Environment) -> Kind:
        """A list with one item set, or a record with one part. A hand or deck stays in its standard order."""
        holder, key, value = node.operands
        before, new = self.kind(holder, known), self.kind(value, known)
        if isinstance(key, s.Literal) and key.place == node.place:
            old = ExpressionChecker.part(self, before, str(key.value), node)
            both = self.fit(value, new, old.opened())
            return before._replace(fields=tuple((n, both if n == key.value else k) for n, k in before.fields))
        self.fit(holder, before, list_of(ANY))
        self.expect(key, NUMBER, known)
        order, is_bag = self._order_within(holder, before), before.gathered == "bag"

        def kept_in_order() -> s.Expr:
            holder, key, value = node.operands
            changed = replace(node, operands=(_ranked(holder, order) if order else holder, key, value))
            return s.Operation(node.place, "bag", (changed,)) if is_bag else changed

        self.elaboration.note(node, (order, is_bag), kept_in_order, certain=before.item != ANY)
        return list_of(self.fit(value, new, before.item.opened()), "bag" if is_bag else "")

    def _equality(self, node: s.Operation, known: Environment) -> Kind:
        """A hand equals any list of the same cards."""
        left, right = (self.kind(operand, known) for operand in node.operands)
        self.fit(node.operands[1], right, left)

        def as_bags() -> s.Expr:
            return replace(
                node, operands=tuple(s.Operation(side.place, "bag", (side,)) for side in node.operands)
            )

        mixed = left.name == right.name == "list" and (left.gathered == "bag") != (right.gathered == "bag")
        self.elaboration.note(node, mixed, as_bags if mixed else None, certain=ANY not in (left, right))
        _refuse_double_meaning(node.operands[1], known)
        return TRUTH

    def item(self, node: s.Lookup, holder: Kind) -> Kind:
        order = self._order_within(node.holder, holder)

        def ranked() -> s.Expr:
            assert order
            return replace(node, holder=_ranked(node.holder, order))

        self.elaboration.note(node, order, ranked if order else None, certain=holder.item != ANY)
        return holder.item

    def _order_within(self, node: s.Expr, holder: Kind) -> d.Note | None:
        """Outcomes in a pool or hand stand highest first, as numbers do."""
        names = holder.item.names or holder.item.like if holder.gathered else frozenset()
        has_order = any(names and names.issubset(order.options) for order in self._orders)
        return self._order(node, {node: holder.item}) if has_order else None

    def part(self, record: Kind, name: str, node: s.Expr) -> Kind:
        symbols = self.model.symbols
        if record.name == "list" and self.diagnostics.is_excused(name):
            raise FollowOn
        if not (symbols and isinstance(node, s.Field)):
            return super().part(record, name, node)
        if record.name != "list" or (
            record.item != ANY and dict(record.item.fields).keys() != symbols.keys()
        ):
            self.elaboration.note(node, "record", certain=record != ANY)
            return super().part(record, name, node)
        if name not in symbols:
            raise RulebookError(f"there is no symbol `{name}`", node.place, suggest(name, symbols))
        self.elaboration.note(node, "pool", lambda: symbols_left(node, symbols[name]))
        return NUMBER


def _ranked(outcomes: s.Expr, order: d.Note) -> s.Expr:
    return by_position(s.Operation(outcomes.place, "sorted", (outcomes,)), order)


def _refuse_double_meaning(node: s.Expr, known: Environment) -> None:
    """After `is`, a bare word is an outcome first. That must not hide a variable that holds an outcome."""
    if isinstance(node, s.Literal) and node.value == (word := node.place.text.lower()):
        if known.get(word, ANY).name == "name":
            help = f'write `== {word}` for the variable, or `is "{word}"` for the outcome'
            raise RulebookError(f"`{word}` is both a variable and an outcome", node.place, help)
