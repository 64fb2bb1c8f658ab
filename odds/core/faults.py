"""What can go wrong while a rule is worked out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from odds.errors import OverBudget, Place, RulebookError
from odds.language.declarations import Table
from odds.language.values import Value


class Fault(RulebookError):
    """The rules give no answer here. `check` is the verifier's name for it."""

    place: Place

    def __init__(
        self, check: str, place: Place, message: str, help: str | None = None, quoted: tuple[str, ...] = ()
    ) -> None:
        super().__init__(message, place, help)
        self.check, self.quoted = check, quoted
        """`quoted` are the variables whose values the message gives."""


class RowFault(Fault):
    """A table has no row for a key, or several."""

    def __init__(self, check: str, place: Place, message: str, table: Table, key: Value) -> None:
        super().__init__(check, place, f"the table `{table.name.split()[0]}` has " + message)
        self.table, self.key = table, key


class Explained(Fault):
    """Its message says all there is to mend, as that of a slip does, so no general advice goes with it."""


class NoValue(RulebookError):
    """What was asked for does not exist, such as the mean of a wait that may never end."""


class EndlessMean(NoValue):
    """A mean that is beyond any number: that of a wait, or else that of the run's aim."""


class NeverHolds(NoValue):
    """The condition of a `given`, at `place`, is met by no roll."""

    place: Place

    def __init__(self, place: Place) -> None:
        super().__init__(f"`{place.text}` never holds", place)


def placed(error: RulebookError | OverBudget, place: Place) -> Exception:
    """Arithmetic does not know where it stands in a rulebook. Its complaint is a fault at this place."""
    if type(error) is RulebookError:
        return Fault("out-of-range", place, error.message, error.help)
    error.place = error.place or place
    return error


@contextmanager
def at(place: Place) -> Iterator[None]:
    try:
        yield
    except (RulebookError, OverBudget) as error:
        raise placed(error, place) from None
