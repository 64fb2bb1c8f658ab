"""Worked examples of dice that are kept more than once."""

import pytest
from support import book_from

import verify


def mismatches(rule, example):
    report = verify.check(book_from(f"rule roll: {rule}\nexample shown: roll rolling {example}"), cache=False)
    return [finding.message for finding in report.findings if finding.check == "example-mismatch"]


@pytest.mark.parametrize(
    ("rule", "example"),
    [
        ("4d3ro1kl3dh1", "5 is 5"),
        ("3d3dh1dl1", "1 is 1"),
        ("(d2 + 3)d6kh3kl2 + 1", "2, 7 is 8"),
        ("3d6!!kh2kl1", "97 is 97"),
        ("pool(4d6kh3kl2)[1]", "[2, 5] is 5"),
    ],
)
def test_they_are_one_roll(rule, example):
    assert mismatches(rule, example) == []


@pytest.mark.parametrize(
    ("rule", "roll"),
    [("4d3ro1kl3dh1", "7"), ("4d6!!kh3kl2", "1"), ("sum(pool(4d6kh3kl2))", "[4, 2, 1]")],
)
def test_a_roll_that_they_cannot_make_is_found(rule, roll):
    (message,) = mismatches(rule, f"{roll} is 7")
    assert "cannot roll" in message
