"""A list is kept sorted only where that changes no figure."""

import pytest
from support import book_from

from odds.core import passes
from odds.exact import processes

STANDING = "standing = [i for i in 1..3 where heroes[i] > 0]"
ALIKE = {
    "any one": "heroes[d3] = 0",
    "one that stands": f"{STANDING}; target = standing[d(count(standing))]; heroes[target] -= 1",
    "written out": "target = d3; heroes = [max(0, heroes[i] - 1) if i == target else heroes[i] for i in 1..3]",
    "each that stands": "for hero in heroes: if foe > 0 and hero > 1 and d2 == 1: foe -= 1;heroes[d3] = 1",
    "each by place": "for i in 1..3: if heroes[i] > 1: foe = max(0, foe - d2);heroes[d3] = 0",
}
TOLD_APART = {
    "the first": "heroes[d3] = 0; if heroes[1] == 0: foe = 0",
    "unevenly": "heroes[min(d3, d3)] = 0",
    "not all": "heroes[d2] = 0; foe -= 1",
    "the first that stands": f"{STANDING}; heroes[standing[1]] -= 1",
    "by its place": "target = d3; heroes[target] = 0; foe = max(0, foe - target)",
    "in turn": "for hero in heroes: foe = max(0, min(foe, 2) * 2 - hero);heroes[d3] = 0",
    "fallen ones act": "for hero in heroes: foe = 1 if hero > 1 else foe + 1 - d2;heroes[d3] = 0",
    "neighbours": "target = d3; heroes[target] = heroes[target mod 3 + 1] // 2",
}


def asked(step, subject="run.foe + sum(run.heroes)"):
    lines = (line.strip().replace(": if", ":\n                if") for line in step.split(";"))
    written = "".join(f"\n            {line}" for line in lines)
    return book_from(f"""
    process fight:
        state heroes = [2, 1, 3]
        state foe = 3
        each round:{written}
        until sum(heroes) == 0 or foe <= 0
    question ask:
        run = fight()
        show it = {subject} after 3
    """).ask("ask")["it"]


@pytest.fixture
def sorted_steps(monkeypatch):
    found, kept_sorted = [], processes.kept_sorted
    monkeypatch.setattr(
        processes, "kept_sorted", lambda *given: found.append(kept_sorted(*given)) or found[-1]
    )
    return found


@pytest.mark.parametrize("name", [*ALIKE, *TOLD_APART])
def test_the_figures_stay_the_same(name, sorted_steps):
    step = (ALIKE | TOLD_APART)[name]
    reduced = asked(step)
    assert any(sorted_steps) == (name in ALIKE)
    with passes.only([]):
        assert reduced == asked(step)


def test_a_question_about_one_place_tells_them_apart():
    assert asked(ALIKE["any one"], "run.heroes[1]").probability(2) == pytest.approx(8 / 27)
