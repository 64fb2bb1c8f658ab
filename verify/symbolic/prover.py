"""Asks z3, within a repeatable budget. An undecided query is never taken for either answer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cached_property
from itertools import takewhile
from operator import is_

import z3

from odds.language.values import Rational, whole
from verify.symbolic.terms import (
    Expr,
    Number,
    Truth,
    Unsupported,
    both,
    implies,
    in_bounds,
    negated,
    same,
    sort_of,
    substituted,
    truth,
    variable,
)

_REFINEMENTS = 150
_LONGEST = 10**1000
_OF_MANY = {"and": z3.Z3_mk_and, "or": z3.Z3_mk_or, "+": z3.Z3_mk_add, "*": z3.Z3_mk_mul}
_OF_FEW = {
    "not": z3.Z3_mk_not,
    "if": z3.Z3_mk_ite,
    "==": z3.Z3_mk_eq,
    "<=": z3.Z3_mk_le,
    "/": z3.Z3_mk_div,
    "//": z3.Z3_mk_div,
    "floor": z3.Z3_mk_real2int,
}


class Undecidable(Exception):
    """The solver ran out of budget."""


class _Context:
    """Terms in z3's form, made through its C interface: its Python classes take longer than most queries."""

    def __init__(self) -> None:
        self.z3 = z3.Context()
        self._kept, self.ref = z3.AstVector(ctx=self.z3), self.z3.ref()
        self._sorts = {"bool": z3.BoolSort(self.z3), "int": z3.IntSort(self.z3), "real": z3.RealSort(self.z3)}
        self._made: dict[Expr, z3.Ast] = {}
        self._constants: dict[tuple[Rational, str], z3.Ast] = {}

    def ast(self, term: Number, real: bool = False) -> z3.Ast:
        if not isinstance(term, Expr):
            return self._constant(term, "real" if real and type(term) is not bool else sort_of(term))
        made, waiting = self._made, [term]
        while term not in made:
            missing = [part for part in waiting[-1].operands if type(part) is Expr and part not in made]
            if missing:
                waiting += missing
            elif (ready := waiting.pop()) not in made:
                made[ready] = self.keep(self._make(ready))
        return (
            self.keep(z3.Z3_mk_int2real(self.ref, made[term])) if real and term.sort == "int" else made[term]
        )

    def _constant(self, value: Rational, sort: str) -> z3.Ast:
        if (value, sort) not in self._constants:
            if max(abs(value.numerator), value.denominator) > _LONGEST:
                raise Unsupported("a number with very many digits")
            if sort == "bool":
                made = (z3.Z3_mk_true if value else z3.Z3_mk_false)(self.ref)
            else:
                made = z3.Z3_mk_numeral(self.ref, str(value), self._sorts[sort].ast)
            self._constants[value, sort] = self.keep(made)
        return self._constants[value, sort]

    def keep(self, made: z3.Ast) -> z3.Ast:
        z3.Z3_ast_vector_push(self.ref, self._kept.vector, made)
        return made

    def _make(self, term: Expr) -> z3.Ast:
        ref, operator, operands = self.ref, term.operator, term.operands
        if operator == "variable":
            return z3.Z3_mk_const(ref, z3.Z3_mk_int_symbol(ref, len(self._made)), self._sorts[term.sort].ast)
        if operator == "substitute":
            size = len(operands) // 2
            pairs = zip(operands[1 : size + 1], operands[size + 1 :], strict=True)
            old = _array([self.ast(operand) for operand in operands[1 : size + 1]])
            new = _array([self.ast(value, sort_of(variable) == "real") for variable, value in pairs])
            return z3.Z3_substitute(ref, self.ast(operands[0]), size, old, new)
        real = operator in ("/", "floor") or "real" in map(sort_of, operands)
        parts = [self.ast(operand, real) for operand in operands]
        if operator in _OF_MANY:
            return _OF_MANY[operator](ref, len(parts), _array(parts))
        return _OF_FEW[operator](ref, *parts)


def _array(parts: list[z3.Ast]) -> object:
    return (z3.Ast * len(parts))(*parts)


class Model:
    """Values for the variables of a query."""

    def __init__(self, context: _Context, solver: z3.Solver) -> None:
        self._context, self._model = context, solver.model()

    def reduced(self, term: Number, completely: bool = False) -> z3.Ast:
        context, found = self._context, (z3.Ast * 1)()
        if not z3.Z3_model_eval(context.ref, self._model.model, context.ast(term), completely, found):
            raise Undecidable
        return context.keep(found[0])

    def holds(self, term: Truth) -> bool:
        if not isinstance(term, Expr):
            return term
        return z3.Z3_get_bool_value(self._context.ref, self.reduced(term, True)) == z3.Z3_L_TRUE

    def value(self, term: Number) -> Rational:
        if not isinstance(term, Expr) or term.sort == "bool":
            return self.holds(term) if isinstance(term, Expr) else term
        ref, value = self._context.ref, self.reduced(term, True)
        if z3.Z3_is_algebraic_number(ref, value):
            value = z3.Z3_get_algebraic_number_upper(ref, value, 6)
        return whole(Fraction(z3.Z3_get_numeral_string(ref, value)))


class Prover:
    """z3 is told only the facts that a query depends on, and keeps what one query begins with for the next.

    Each verification starts a new one, so that no earlier one can colour a witness.
    """

    def __init__(self, budget: int) -> None:
        self.budget = min(budget, 2**32 - 1)
        self._nevers: dict[Expr, tuple[list[Expr], Truth, list[Truth]]] = {}
        """For each flag: the variables, the body, and the instances so far."""
        self._scopes: list[tuple[Truth, list[Expr]]] = []
        """The conditions that z3 holds, each with the terms that it brought in."""
        self._held: set[Expr] = set()
        self._spent: int | None = 0
        """None if a query has been made since it was read."""

    @cached_property
    def _context(self) -> _Context:
        return _Context()

    def _solver(self) -> z3.Solver:
        solver = z3.SimpleSolver(ctx=self._context.z3)
        solver.set(rlimit=self.budget, ctrl_c=False)  # z3 would take Ctrl-C for itself, and answer unknown
        return solver

    _main, _side = cached_property(_solver), cached_property(_solver)

    def close(self) -> None:
        """A z3 context takes 17 MB, which must not wait for the garbage collector."""
        for made in ("_main", "_side", "_context"):
            vars(self).pop(made, None)

    @property
    def spent(self) -> int:
        """The solver's work so far, in the units of its budget."""
        if self._spent is None:
            found = re.search(
                r":rlimit-count +(\d+)", repr(self._main.statistics())
            )  # far quicker than by key
            self._spent = int(found[1]) if found else 0
        return self._spent

    @contextmanager
    def hurried(self, budget: int) -> Iterator[None]:
        """With a smaller budget, for queries whose answers can be done without."""
        self._main.set("rlimit", min(budget, self.budget))
        try:
            yield
        finally:
            self._main.set("rlimit", self.budget)

    def define(self, flag: Expr, meaning: Truth) -> None:
        """For a variable that queries may have used already."""
        flag.fact = same(flag, meaning)
        while flag in self._held:
            self._pop()

    def never(self, variables: list[Expr], body: Truth, guesses: Iterable[Iterable[Number]]) -> Truth:
        """A flag that can hold only if no values of the variables make the body hold. Do not negate it.

        z3's own quantifiers often give up on division, so this instantiates them by counterexamples, starting
        with the `guesses`.
        """
        if not (isinstance(body, Expr) and variables):
            return negated(body)
        copies, flag = (
            {expression: variable(expression.sort, exact=True) for expression in variables},
            variable("bool", exact=True),
        )
        body = truth(substituted(both(body, *map(in_bounds, variables)), copies))
        self._nevers[flag] = list(copies.values()), body, []
        for guess in guesses:
            self._rule_out(flag, guess)
        return flag

    def _rule_out(self, flag: Expr, values: Iterable[Number]) -> None:
        variables, body, instances = self._nevers[flag]
        instance = substituted(body, dict(zip(variables, values, strict=True)))
        instances.append(implies(flag, negated(truth(instance))))

    def example(self, *conditions: Truth) -> Model | None:
        """Where the facts and the conditions hold, if anywhere. It is silent on what they do not mention."""
        if both(*conditions) is False:
            return None
        with self._assuming(*conditions) as switches:
            return Model(self._context, self._main) if self._satisfiable(switches) else None

    def possible(self, *conditions: Truth) -> bool:
        """False only when that is proved."""
        if isinstance(plain := both(*conditions), bool):
            return plain
        with suppress(Undecidable), self._assuming(*conditions) as switches:
            return self._satisfiable(switches)
        return True

    @contextmanager
    def _assuming(self, *conditions: Truth) -> Iterator[list[Expr]]:
        """The last of several hangs on a switch, not a scope, so that what z3 learns serves a query that varies it."""
        *asserted, last = conditions if conditions[1:] else (*conditions, True)
        self._hold([part for condition in asserted for part in _conjuncts(condition)] or [True])
        if last is True:
            yield []
            return
        self._tell(implies(switch := variable("bool"), last))
        try:
            yield [switch]
        finally:
            self._tell(negated(switch))

    def _satisfiable(self, switches: list[Expr]) -> bool:
        for _ in range(_REFINEMENTS):
            flags = [flag for flag in self._nevers if flag in self._held]
            for instance in (
                case for flag in flags for case in self._nevers[flag][2] if case not in self._held
            ):
                self._tell(instance)
            if not self._check(self._main, *switches):
                return False
            model = Model(self._context, self._main) if flags else None
            if model is None or not [flag for flag in flags if self._refutes(model, flag)]:
                return True
        raise Undecidable

    def _hold(self, conditions: Sequence[Truth]) -> None:
        shared = len(
            list(takewhile(bool, map(is_, conditions, (condition for condition, _ in self._scopes))))
        )
        while len(self._scopes) > shared:
            self._pop()
        for condition in conditions[shared:]:
            self._tell(condition, anew=True)

    def _pop(self) -> None:
        self._main.pop()
        self._held.difference_update(self._scopes.pop()[1])

    def _tell(self, condition: Truth, anew: bool = False) -> None:
        facts, waiting, new = [condition], list[Number]([condition]), dict[Expr, None]()
        for term in waiting:
            if type(term) is Expr and term not in self._held and term not in new:
                new[term] = None
                facts += (term.fact,) if term.operands else (in_bounds(term), term.fact)
                waiting += term.operands or [term.fact]
        told = self._context.ast(both(*facts))
        if anew:
            self._main.push()
            self._scopes.append((condition, []))
        z3.Z3_solver_assert(self._context.ref, self._main.solver, told)
        self._held.update(new)
        self._scopes[-1][1].extend(new)

    def _refutes(self, model: Model, flag: Expr) -> bool:
        variables, body, _ = self._nevers[flag]
        if not model.holds(flag):
            return False
        self._side.push()
        try:
            z3.Z3_solver_assert(self._context.ref, self._side.solver, model.reduced(body))
            if refuted := self._check(self._side):
                self._rule_out(flag, map(Model(self._context, self._side).value, variables))
            return refuted
        finally:
            self._side.pop()

    def _check(self, solver: z3.Solver, *assumed: Expr) -> bool:
        context = self._context
        self._spent, switches = None, _array([context.ast(expression) for expression in assumed])
        verdict = z3.Z3_solver_check_assumptions(context.ref, solver.solver, len(assumed), switches)
        if verdict == z3.Z3_L_UNDEF:
            raise Undecidable
        return verdict == z3.Z3_L_TRUE


def _conjuncts(condition: Truth) -> list[Expr]:
    """In the order in which they were added, as a path condition grows."""
    parts: list[Truth] = []
    while isinstance(condition, Expr) and condition.operator == "and":
        first, *rest = map(truth, condition.operands)
        parts, condition = [*rest, *parts], first
    return [part for part in (condition, *parts) if isinstance(part, Expr)]
