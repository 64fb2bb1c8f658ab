"""Forms that the first release answered, though not as they were meant."""

import pytest
from support import book_from

import odds
import verify


@pytest.mark.parametrize(
    ("slip", "mend"),
    [
        ("count(5d6, 5, 6)", "5d6cs>=5"),
        ("sum(bag([1], (n)d6))", "pool(...)"),
        ("sets(2d6, 3d6)[1]", "pool(...)"),
        ("sets(pool(2d6), pool(3d6))[1]", "sets(pool(first, second))"),
        ("count(die for die in pool(n) where die > 4)", "pool((n)d6)"),
        ("sum(face for face in 6..1)", "1..6"),
        ("1 if d6 in 6..1 else 0", "1..6"),
        ("sum(d6 for each in [1..3])", "write 1..3"),
    ],
)
def test_the_rulebook_opens_and_only_what_meets_the_slip_is_refused(slip, mend):
    book = book_from(f"input n: 2..3\nquestion wrong(n): show x = {slip}\nquestion right: show x = d6 > 4")
    assert book.ask("right")["x"].exact * 3 == 1
    with pytest.raises(odds.RulebookError) as caught:
        book.ask("wrong")
    assert mend in caught.value.message
    errors = [finding for finding in verify.check(book).findings if finding.severity == "error"]
    assert [(error.check, mend in error.message) for error in errors] == [("out-of-range", True)]
