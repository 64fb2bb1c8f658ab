"""Reads a question's chances and means off the engine, at a value of one input or with it as a symbol."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, cast

from odds.answers.asking import Asker
from odds.answers.results import NoResult
from odds.chains.waits import Waiting
from odds.core.faults import Fault
from odds.core.questions import Result, averaged
from odds.dice.pmf import Pmf, chance_of, lost, mean_of, share
from odds.dice.unbounded import Undecided
from odds.errors import OverBudget, Refused
from odds.exact.runtime import Query
from odds.exact.symbols import RationalFunction
from odds.language import declarations as d
from odds.language.values import Rational, Value, listed, plural
from odds.limits import Meter


class Part(NamedTuple):
    """Which of a result's figures. A wait has two, and a distribution of names has one for each name."""

    measure: Literal["chance", "mean", "value"]
    outcome: str | None = None
    unit: str | None = None


@dataclass(frozen=True)
class Gap:
    """Why there is no figure at some value."""

    kind: Literal["refused", "none"]
    why: str


Figure = Rational | RationalFunction | Gap
Figures = dict[Part, Figure] | Gap
NOT_SHOWN = Gap("none", "the question does not show it")


class NoFormula(Exception):
    """A result has to be left out; the message says why."""


def figure_of(figures: Figures, part: Part) -> Figure:
    """An outcome that is not listed has no chance."""
    if isinstance(figures, Gap):
        return figures
    return figures.get(part, 0 if part.outcome is not None else Gap("none", "it is another kind of result"))


class Reader:
    """Each result has one share of the `work` limit, which must last it through every value."""

    def __init__(
        self, asker: Asker, inputs: Mapping[str, Value], open_input: d.Input, names: list[str]
    ) -> None:
        self.asker, self._inputs, self._open_input = asker, inputs, open_input
        self._limits = asker.engine.meter.limits
        self._shows = {
            result.name: averaged(result) for result in asker.lowered.results if result.name in names
        }
        costly = sum(bool(show.processes) for show in self._shows.values())
        self._sharing = max(1, costly)
        self._spent: Counter[str] = Counter()
        self._begun: tuple[Value] | None = None
        self.consulted: dict[str, None] = {}
        self.notes: dict[str, None] = {}
        self._forget()

    @property
    def meter(self) -> Meter:
        return self.asker.engine.meter

    def _forget(self) -> None:
        self.asker.engine = self.asker.engine.fresh()
        self.asker.engine.consulted = self.consulted
        self._begun = None

    def symbolic(self, name: str, symbol: RationalFunction) -> Figures:
        """What the engine remembers of a symbol is true only of that symbol's interval."""
        self._forget()
        try:
            return self.at(name, symbol)
        finally:
            self._forget()

    def at(self, name: str, value: Value) -> Figures:
        allowed, before = self._limits.work // self._sharing, self.meter.spent
        self.meter.limits = replace(self._limits, work=max(1, allowed - self._spent[name]))
        try:
            return self._read(name, value)
        except OverBudget as error:
            raise self._out_of_work() if self.meter.left < 0 else error from None
        finally:
            self._spent[name] += self.meter.spent - before

    def _out_of_work(self) -> OverBudget:
        work, alone = self._limits.work, self._sharing == 1
        amount = f"{work:,} steps of work, the `work` limit" if alone else "its share of the `work` limit"
        name, domain = self._open_input.name, self._open_input.domain
        ways = [f"give {name} a narrower range"] if domain and domain.values else []
        ways += [] if alone else ["ask for one result with --only"]
        return OverBudget(
            f"a formula in {name} needs more than {amount}",
            help=listed([*ways, f"try --limit work={self._limits.enough('work')}"], "or"),
        )

    def _read(self, name: str, value: Value) -> Figures:
        inputs = {**self._inputs, self._open_input.name: value}
        try:
            if self._begun != (value,):
                self._begun = None
                self.asker.begin(inputs)
                self._begun = (value,)
            pmf = self.asker.pmf(self._shows[name], inputs)
            self.notes |= self.asker.engine.notes
            if isinstance(pmf, NoResult):
                return Gap("none", pmf.why)
            if pmf is not None:
                return self._measured(self._shows[name], pmf)
        except Refused as error:
            return Gap("refused", error.message)
        except Fault as error:
            return Gap("none", f"the rules give no answer: {error.message}")
        except Undecided:
            return Gap("none", "open-ended rolls leave it undecided")
        return NOT_SHOWN

    def _measured(self, result: Result, pmf: Pmf[Value]) -> Figures:
        value, measure = next(iter(pmf.weights)), result.measure
        rolled = result.random
        if isinstance(value, Waiting):
            unit = plural(cast(Query, self.asker.deepest.last_query).run.process.declared.unit)
            endless = Gap("none", "it may never happen" if value.chance else "it never happens")
            mean = endless if value.mean is None else value.mean
            return {Part("chance", unit=unit): value.chance, Part("mean", unit=unit): mean}
        if measure != "mean" and isinstance(value, bool) and (rolled or measure):
            return {Part("chance"): chance_of(pmf)}
        if rolled and isinstance(value, str):
            if lost(pmf) != 0:
                raise Undecided
            return {Part("chance", str(name)): share(w, pmf.total) for name, w in pmf.weights.items()}
        if result.look in ("plan", "chain") or (not measure and isinstance(value, bool | str | tuple)):
            raise NoFormula("not a number")
        return {Part("mean" if rolled or result.show.measure else "value"): mean_of(pmf)}
