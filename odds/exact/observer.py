"""The hook by which the verifier watches the engine at work."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from odds.core.faults import Fault, NoValue
from odds.dice.pmf import Pmf
from odds.dice.unbounded import Undecided
from odds.errors import Refused
from odds.language import declarations as d
from odds.language.values import Value

if TYPE_CHECKING:
    from odds.exact.runtime import Query, Run

Stop = Fault | Refused | NoValue


class Observer:
    """Hears of faults, stops and queries. This one, which answers questions, raises them and changes nothing."""

    @property
    def whole(self) -> Observer:
        """The observer for work that needs every path, such as a mean. It differs only if this one drops paths."""
        return self

    def broken(self, fault: Fault) -> None:
        """A declared range or a claim does not hold. If this returns, the rules are followed as written."""
        raise fault

    def stopped(self, error: Stop) -> None:
        """One path has no answer, or is forbidden. If this returns, the other paths go on without it."""
        raise error

    def started(self, run: Run) -> None:
        """A process has been set up."""

    def asked(self, query: Query, solve: Callable[[], Pmf[Value]]) -> Pmf[Value]:
        """The answer to a query of a process."""
        return solve()

    def term(self, term: d.Term, arguments: tuple[Value, ...]) -> Value:
        """The value of a term, which no rule computes."""
        raise Undecided
