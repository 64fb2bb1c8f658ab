"""The caster who has just arrived at a stage, against the routine played out cast by cast."""

from fractions import Fraction
from functools import cache

import pytest
from rulebooks.restated import energy_ladder, mixed
from support import run_odds

import odds

ask = odds.load("sancturi").ask
BONUS, ENERGY, CASTS = 6, 20, 3
ROUTINE = {"wil": 3, "cha": 3, "energy": ENERGY, "casts_per_day": CASTS, "rests": 1}


def casts(stage, points, today, immune):
    """Each way that one cast can go."""
    for result, chance in energy_ladder(BONUS, 4 + stage * (points + 2 * ENERGY) // 10).items():
        rises = result == "stage" and not immune
        held = points + ENERGY * (2 if result == "corruption" else 1) - BONUS * (today == CASTS - 1)
        yield (stage + rises, held, (today + 1) % CASTS, CASTS - 1 if rises else max(0, immune - 1)), chance


@cache
def reaching(goal, caster):
    """The mean casts to a stage, and the casters who arrive there."""
    if caster[0] >= goal:
        return Fraction(0), {caster: Fraction(1)}
    onward = [(reaching(goal, after), chance) for after, chance in casts(*caster) if chance]
    arrivals = mixed((one, chance * p) for (_, there), chance in onward for one, p in there.items())
    return 1 + sum(mean * chance for (mean, _), chance in onward), arrivals


def paused(caster, days):
    return (caster[0], max(0, caster[1] - 3 * BONUS * days), 0, 0) if days else caster


CLEAN = (1, 0, 0, 0)


@pytest.mark.parametrize(("stage", "pause"), [(1, 0), (2, 0), (3, 1), (5, 4)])
def test_arrival_and_pause(stage, pause):
    _, arrivals = reaching(stage, CLEAN)

    def lasts(goal, days):
        return sum(reaching(goal, paused(one, days))[0] * chance for one, chance in arrivals.items())

    answer = ask("corruption", stage=stage, pause=pause, corruption=50, within=1, **ROUTINE)
    assert dict(answer["arrival_corruption"].items()) == mixed((one[1], p) for one, p in arrivals.items())
    assert answer["arrived_next_stage"].mean == lasts(stage + 1, pause)
    assert answer["arrived_aberration"].mean == lasts(6, pause)
    assert answer["from_clean"].mean == reaching(stage, CLEAN)[0]
    stated = (stage, 50, 0, 0)
    assert answer["next_stage"].mean == reaching(stage + 1, paused(stated, pause))[0]
    for days in (1, 2, 3):
        assert answer[f"pause_{days}"].mean == reaching(stage + 1, paused(stated, days))[0]
        assert stage == 1 or answer[f"arrived_pause_{days}"].mean == lasts(stage + 1, days)


def test_the_chain_has_the_casts_spent_in_each_stage():
    stages = ask("corruption", stage=3, only="stages", **ROUTINE)["stages"].stages
    to = [reaching(stage, CLEAN)[0] for stage in range(1, 7)]
    assert [one.mean for one in stages[:5]] == [to[at + 1] - to[at] for at in range(5)]
    assert [one.name for one in stages if one.present] == ["Defiled"]


def test_nobody_arrives_by_a_safe_routine():
    answer = ask("corruption", stage=3, energy=3)
    names = ["arrival_corruption", "arrived_next_stage", "arrived_aberration"]
    assert all(answer[name].kind == "none" and answer[name].why for name in names)
    assert answer["next_stage"].kind == "wait"


@pytest.mark.parametrize(
    ("options", "figures"),
    [
        ([], ["2.02", "6.02", "12.41", "37.57", "2.66", "1.16", "1.65", "2.96", "immunity"]),
        (["--corruption", 0], ["12.41", "2.02"]),
        (["--pause", 1], ["1.16", "12.41", "immunity"]),
        (["--corruption", 90, "--pause", 1], ["90", "1.16", "immunity"]),
    ],
)
def test_the_first_screen(options, figures):
    screen = run_odds("corruption", "--stage", 3, *options).out
    lines = screen.splitlines()
    assert len(lines) <= 32 and max(map(len, lines)) <= 80
    assert all(figure in screen for figure in figures)
    assert screen.index(figures[0]) < screen.index(figures[1])


def test_levers_are_for_the_caster_that_the_screen_leads_with():
    found = odds.load("sancturi").levers("corruption", stage=2, energy=12)
    assert found.measure.result == "arrived_next_stage"


@pytest.mark.parametrize(
    "options", [["--energy", "5,6"], ["--levers"], ["--seek", "pause", "--pause", "0,1", "--want", ">=2"]]
)
def test_every_way_of_asking_leads_with_the_caster_that_the_screen_leads_with(options):
    said = run_odds("corruption", "--stage", 3, *options).out
    assert (
        said.index("If you have just reached stage 3")
        < said.index("≈2.02")
        < f"{said} ≈12.41".index("≈12.41")
    )


def test_a_result_keeps_its_heading_when_it_is_asked_for_alone():
    said = run_odds("corruption", "--stage", 3, "--only", "next_stage").out
    assert "If you have since rested to no points\nThe next stage  ≈12.41" in said
