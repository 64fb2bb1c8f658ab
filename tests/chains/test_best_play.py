"""Best play against a search through every policy."""

import pytest
from hypothesis import given, settings
from random_processes import Walk, walks
from random_rules import SEEDED
from support import book_from

import odds

BEST = {"greatest": max, "least": min}


def played(walk, aim, *shown):
    lines = [f"aim for {aim}", "show plan = plan of run", *(f"show {line}" for line in shown)]
    return book_from(walk.text(*lines)).ask("ask")


def policy_in(answer):
    return {row.situation["place"]: row.choice for row in answer["plan"].rows}


def points(to, gain):
    return gain


@pytest.mark.parametrize("way", BEST)
@settings(SEEDED, max_examples=25)
@given(walks(options=3, most=3))
def test_the_best_chance(way, walk):
    goal = f"ever run.place == {walk.goal}"
    answer = played(walk, f"{way} chance({goal})", f"reach = {goal}")
    best = BEST[way](walk.chain(policy).chance({walk.goal}) for policy in walk.policies())
    assert answer["reach"].exact == best
    assert walk.chain(policy_in(answer)).chance({walk.goal}) == best


@settings(SEEDED, max_examples=30)
@given(walks(options=3, most=3))
def test_the_least_wait_or_else_the_best_chance_of_finishing(walk):
    goal = f"wait until run.place == {walk.goal}"
    answer = played(walk, f"least mean({goal})", f"turns = {goal}")
    chains = [walk.chain(policy) for policy in walk.policies()]
    means = [mean for chain in chains if (mean := chain.mean({walk.goal})) is not None]
    assert answer["turns"].mean == min(means, default=None)
    assert answer["turns"].chance == max(chain.chance({walk.goal}) for chain in chains)
    assert walk.chain(policy_in(answer)).mean({walk.goal}) == min(means, default=None)


def can_gain_for_ever(walk, sign):
    """Whether a plan that is sure to finish can first go round a loop that pays, as often as it likes."""
    chains = [walk.chain(policy) for policy in walk.policies()]
    sure = {n for n in range(walk.goal) if any(c.mean(c.ends, start=n) is not None for c in chains)}
    safe = [c for c in chains if c.reached() <= sure | c.ends]
    for chain in safe:
        for place in chain.reached() - chain.ends:
            loop = chain.reached(place)
            if all(place in chain.reached(other) for other in loop):
                rows = [[(chain.goal if to == place else to, g) for to, g in row] for row in chain.rows]
                if sign * type(chain)(rows).mean({chain.goal}, points, start=place) > 0:
                    return True
    return False


@pytest.mark.parametrize("way", BEST)
@settings(SEEDED, max_examples=35)
@given(walks(options=2, gains=(-2, 2), most=3))
def test_the_best_total_among_plans_that_finish(way, walk):
    answer = played(walk, f"{way} mean(run.points at end)", "points = mean(run.points at end)")
    chains = [walk.chain(policy) for policy in walk.policies()]
    means = [mean for chain in chains if (mean := chain.mean(chain.ends, points)) is not None]
    if not means:
        assert isinstance(answer["points"], odds.NoResult)
    elif can_gain_for_ever(walk, 1 if way == "greatest" else -1):
        assert "no plan is best" in answer["points"].why
    else:
        chosen = walk.chain(policy_in(answer))
        assert answer["points"].exact == BEST[way](means) == chosen.mean(chosen.ends, points)


def test_a_tie_goes_to_the_earliest_option_that_gets_anywhere():
    dawdle, gamble, same = [(0, 0)], [(1, 0), (2, 0)], [(1, 0), (2, 0), (0, 0)]
    aim = "greatest chance(ever run.place == 1)"
    assert policy_in(played(Walk([[same, gamble]]), aim)) == {0: 0}
    assert policy_in(played(Walk([[gamble, same]]), aim)) == {0: 0}
    assert policy_in(played(Walk([[dawdle, same, gamble]]), aim)) == {0: 1}


def test_a_process_with_choices_needs_an_aim():
    with pytest.raises(odds.RulebookError, match="how it is played"):
        book_from(Walk([[[(1, 0)], [(2, 0)]]]).text("show reach = ever run.place == 1")).ask("ask")
