"""Witnesses, extents and what a finding rests on, against brute force."""

import random
import re
from fractions import Fraction
from itertools import product

import pytest
from support import book_from

import verify
from verify.formats import render

INPUTS = 'input a: {} = {} "A"\ninput b: {} = {} "B"\ninput c: yes/no = no "C"\ninput idle: 1..2 = 2 "Idle"\n'


def only_finding(text):
    (finding,) = [found for found in verify.check(book_from(text)).findings if found.check != "no-effect"]
    return finding


def wall(fault, ranges=("1..100", 58, "0..30", 6), legal="yes"):
    """A question that has no answer exactly where the fault holds."""
    return INPUTS.format(*ranges) + (
        f"question ask(a, b, c, idle):\n    require {legal}\n    cases:\n        not ({fault}): x = idle\n    show x"
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_witness_is_nearest_and_the_count_is_right(seed):
    draw = random.Random(seed).randint
    top_a, top_b = draw(3, 14), draw(2, 6)
    usual, (p, q, r) = (draw(0, top_a), draw(-top_b // 2, top_b // 2), False, 2), (draw(-4, 4) for _ in "pqr")
    sample = draw(0, top_a), draw(-top_b // 2, top_b // 2)
    limit = p * sample[0] + q * sample[1]
    low, high = -top_b // 2, top_b // 2
    points = list(product(range(top_a + 1), range(low, high + 1), (False, True), (1, 2)))
    legal = [point for point in points if point[0] != 1 or sample[0] == 1]
    struck = [(a, b, c, idle) for a, b, c, idle in legal if p * a + q * b + r * c <= limit]
    finding = only_finding(
        wall(
            f"{p} * a + {q} * b + ({r} if c else 0) <= {limit}",
            (f"0..{top_a}", usual[0], f"{low}..{high}", usual[1]),
            "yes" if sample[0] == 1 else "a != 1",
        )
    )

    def distance(point):
        widths = top_a, high - low, 1, 1
        return sum(Fraction(abs(x - y), w) for x, y, w in zip(point, usual, widths, strict=True))

    witness = tuple(finding.witness.values())
    assert witness in struck
    assert distance(witness) == min(map(distance, struck))
    counted = f"all {len(legal)}" if struck == legal else f"{len(struck)} of {len(legal)}"
    assert finding.extent.endswith(f"{counted} legal cases")
    assert "Idle" not in finding.message
    assert "--idle" not in finding.command


@pytest.mark.parametrize(
    ("fault", "condition"),
    [
        ("c and a + 10 * b <= 90", "C, with A + 10 × B at most 90"),
        ("a >= 3 * b + 60", "A at least 60 + 3 × B"),
        ("2 * a + 3 * b < 100", "2 × A + 3 × B at most 99"),
        ("a - (30 if c else 0) <= 2 * b - 5", "A at most 2 × B + (30 if C) - 5"),
        ("a in 20..40 and b > 10", "A 20 to 40 and B at least 11"),
        ("a == b + 30", "A equal to 30 + B"),
        ("a < b", "A below B"),
        ("a mod 7 == 0", None),
        ("a * b < 200", None),
        ("a <= 20 or (a == 97 and b == 29)", None),
    ],
)
def test_a_short_condition_is_given_only_where_it_is_true(fault, condition):
    *said, count = only_finding(wall(fault)).extent.split(": ")
    assert said == ([condition] if condition else [])
    struck, drawn = map(
        int, re.fullmatch(r"(\d+) of (\d+) legal cases sampled", count.replace("none", "0")).groups()
    )
    test = compile(fault.replace("mod", "%").replace("20..40", "range(20, 41)"), "", "eval")
    points = list(product(range(1, 101), range(31), (False, True)))
    share = sum(bool(eval(test, dict(zip("abc", one, strict=True)))) for one in points) / len(points)
    assert abs(struck - share * drawn) <= 3 * (drawn * share * (1 - share)) ** 0.5


def test_a_message_names_the_inputs_that_matter_and_a_command_those_that_changed():
    finding = only_finding(wall("a + 10 * b <= 30", ("1..100", 58, "0..30", 0)))
    assert dict(finding.witness) == {"a": 30, "b": 0, "c": False, "idle": 2}
    assert finding.command == "odds ask --a 30"
    assert "Idle" not in finding.message


def test_a_claim_is_refuted_nearest_the_defaults_of_its_inputs():
    finding = only_finding("input skill: 0..20 = 12\nclaim fair:\n    for skill: skill mod 5 != 0")
    assert dict(finding.witness) == {"skill": 10}


def test_a_witness_from_a_sample_is_drawn_in_only_while_the_fault_shows():
    # The mean is just under the die's size, so the claim first fails with a d5.
    finding = only_finding(
        "input a: 0..400 = 0\ninput b: 0..400 = 0\n"
        "rule climb(n):\n    tries = 0\n    repeat:\n        tries += 1\n"
        "    until d(n) == 1 or tries == 40\n    tries\n"
        "claim short:\n    for a, b: mean(climb(2 + a // 100 + b // 100)) < 4"
    )
    assert "sampled" in finding.extent
    assert dict(finding.witness) == {"a": 300, "b": 0}


def test_a_chance_is_near_its_default_and_plain():
    finding = only_finding("input p: chance = 1/2\nrule odds_of(p) -> ..3: 4 * p")
    assert 0 < Fraction(finding.witness["p"]) - Fraction(3, 4) < Fraction(1, 200)


GROUNDS = """
# Climbing

```odds
cites "Core, chapter 2"
ruling ties = fail | pass "A roll equal to the target"
ruling rope = short | long "How long a rope is"
assumption no_luck "a 20 is no sure success"
assumption dry "it never rains"
input skill: 0..10 = 5
```

## Walls

```odds
cites "Core, p. 31"
process climb(skill):
    relies on no_luck
    state up = 0
    each try:
        if d20 + skill + (1 if ties is pass else 0) > 20: up += 1
    until up == (1 if rope is short else 2)
question ask(skill):
    wall = climb(skill)
    show tries = wait until wall.ended
```

## Falls

```odds
rule harm(skill) -> 0..: 8 - skill
```

# House rules

```odds
rule mud(skill) -> 0..:
    relies on dry
    9 - skill
```
"""


def test_a_finding_says_what_it_rests_on():
    report = verify.check(book_from(GROUNDS))
    errors = {one.subject: one for one in report.findings if one.severity == "error"}
    assert {name: [(p.kind, p.name) for p in one.rests_on] for name, one in errors.items()} == {
        "ask": [("source", "Core, p. 31"), ("assumption", "no_luck"), ("reading", "ties=fail")],
        "harm": [("source", "Core, chapter 2")],
        "mud": [("assumption", "dry")],
    }
    assert "rests on: “Core, chapter 2” alone" in render(report, "text")
    for name in ("text", "markdown", "html"):
        assert "it never rains" in render(report, name)
    for name in ("json", "sarif", "junit", "github"):
        assert "ties=fail" in render(report, name)


def test_rulings_are_one_table_for_people_and_findings_for_programs():
    report = verify.check(book_from(GROUNDS))
    assert [one.subject for one in report.findings if one.check == "ambiguity"] == ["ties", "rope"]
    for name in ("text", "markdown", "html"):
        assert "the readings differ" in render(report, name, verbose=True)
    assert "the readings differ" not in render(report, "text") + render(report, "markdown")
    assert re.findall(r"^  (\w+) +ask\.tries", render(report, "text"), re.MULTILINE) == ["ties", "rope"]
    assert render(report, "json").count("the readings differ") == 2
    summary = render(report, "text").split("\n\n")[-2].splitlines()[1:]
    assert [(line[0], line.split(": ")[0].split()[-1]) for line in summary] == [
        ("*", "ask"),
        (" ", "harm"),
        ("*", "mud"),
    ]
