"""The net catches four faults that a release once had, when each is put back into today's engine."""

from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from unittest.mock import patch

import pytest

from net.judging import Disagreement
from net.trial import generated, trial
from odds.core import ir, operators
from odds.core.expressions import Expressions
from odds.dice.unbounded import seal
from odds.exact.induced_chain import InducedChain, SolvedGame, states_read
from odds.language.values import Record


def a_look_at_another_total_ignores_the_plan():
    opening = InducedChain._opening

    def unplanned(self):
        run = self.query.run
        if self._policy and states_read(self.query) & run.process.totals - states_read(run.aim):
            self._policy = replace(self._policy, choices={}, is_open=False)
        return opening(self)

    return patch.object(InducedChain, "_opening", unplanned)


@contextmanager
def an_open_ended_roll_is_one_situation_of_a_choice():
    """The mend has two halves: a count is listed far, and the choice for what is left is confirmed."""
    with patch("odds.exact.stepper.SMALL_REST", Fraction(9, 10)), patch.object(SolvedGame, "_confirm"):
        yield


def open_ended_rolls_in_records_are_equal():
    counted = operators._counted
    return patch.object(
        operators,
        "_counted",
        lambda items: counted(tuple(seal(x) if type(x) is Record else x for x in items)),
    )


@contextmanager
def the_dice_of_a_named_row_are_rolled_once():
    drawn, rolled = Expressions.drawn, {}

    def once(self, source, place):
        if not (isinstance(source, ir.Cell) and source.cell.operator == "field"):
            return drawn(self, source, place)
        key = id(self.out), place.text
        if key not in rolled:
            rolled[key] = (
                self.out,
                drawn(self, source, place),
            )  # the block is kept, so that its id is not reused
        return rolled[key][1]

    with patch.object(Expressions, "drawn", once):
        yield


SEEDS = {
    a_look_at_another_total_ignores_the_plan: 172,
    an_open_ended_roll_is_one_situation_of_a_choice: 872,
    open_ended_rolls_in_records_are_equal: 775,
    the_dice_of_a_named_row_are_rolled_once: 305,
}
"""If the generator changes, find others: run `tests.net.__main__.main` with the fault put back."""


@pytest.mark.parametrize("fault", SEEDS, ids=lambda fault: fault.__name__)
def test_the_net_catches(fault):
    text = generated(SEEDS[fault])
    trial(text)
    with fault(), pytest.raises(Disagreement, match="wrong figure"):
        trial(text)
