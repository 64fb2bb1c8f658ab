"""What the examples leave loose, and the lines that are offered to pin it."""

import json

import pytest
from support import book_from, markdown, run_odds

import verify

GAME = markdown("""
input skill: 0..5 = 1
setting armour = 2
rule hits(skill): d20 + skill >= 15
rule blow(skill):
    harm = max(0, d6 - armour) if hits(skill) else 0
    {harm, grade: "Wound" if harm > 2 else "Graze"}
process fight(skill):
    state health = 4
    each round: health = max(0, health - blow(skill).harm)
    until health == 0
question duel(skill):
    bout = fight(skill)
    show rounds = wait until bout.ended""")


def loose(text):
    report = verify.check(book_from(text), coverage=True)
    assert not [finding for finding in report.findings if finding.severity == "error"]
    return {(found.subject, found.place.text): found for found in report.loose}


@pytest.fixture(scope="module")
def bare():
    return loose(GAME)


def test_with_no_example_everything_is_loose(bare):
    assert bare.keys() >= {("armour", "2"), ("hits", "15"), ("hits", "d20 + skill >= 15"), ("fight", "4")}
    assert bare["hits", "15"].pin.endswith("chance(hits(1)) is 7/20")
    assert "<!-- odds.figure duel rounds" in bare["fight", "4"].pin


def test_the_offered_lines_hold_and_leave_nothing_that_they_could_pin(bare):
    text, left = GAME, bare
    for _ in range(2):  # a line is sure to pin only the one step that it was offered for
        pins = dict.fromkeys(found.pin for found in left.values() if found.pin and found.pin not in text)
        for pin in pins:
            named = pin.replace("example ", f"example n{len(text)}_")
            text += "\n" + (markdown(named) if pin.startswith("example") else f"It takes {pin} rounds.\n")
        left = loose(text)
    assert [found for found in left.values() if found.pin] == []


@pytest.mark.parametrize(
    "watcher",
    [
        markdown("example even: chance(hits(4)) is 1/2"),
        markdown("claim even: chance(hits(4)) == 1/2"),
        "It is 50%<!-- odds.figure attack skill=4 -->.\n",
        "You hit on 15 or more.\n",
    ],
)
def test_each_kind_of_watcher_pins(watcher):
    rule = markdown(
        "input skill: 0..5\nrule hits(skill): d20 + skill >= 15\nquestion attack(skill): show hit = hits(skill)"
    )
    assert len(loose(rule)) == 2 and loose(f"{watcher}\n{rule}") == {}


def test_the_command_gives_the_same_again_from_its_cache(tmp_path):
    (tmp_path / "game.md").write_text(markdown("rule hits: d20 >= 15"))
    first, again = (run_odds("verify", tmp_path, "--coverage", "--json") for _ in range(2))
    assert first == again and first.status == 0
    assert [found["change"] for found in json.loads(first.out)["loose"]] == [">= to >", "15 to 16"]
