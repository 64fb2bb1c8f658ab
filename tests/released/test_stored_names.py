"""Words that the language has gained since a release, in the places where that release took them for names."""

import pytest
from support import book_from

WORDS = (
    *("hidden", "from", "player", "opponent", "both", "reveal", "to", "the", "same", "time", "that", "long"),
    *("run", "rate", "draw", "perhaps", "never", "without", "unpaired", "selections", "rows"),
    *("s", "sa", "sd", "xo", "xs", "e1", "min2", "ph1", "d6s", "d6sd", "d6kkh"),
)
BOOK = """
| Key | W |
|---|---|
| 1 | 3 |

```odds
table sizes
input W: 1..3 = 2
outcomes grades = W < best
rule W(first, second): [first, second]
process game:
    state spent = 0, W = 1
    each W: W += 1
    until W == 3
rule doubled(size):
    W = size
    W x 2
question ask(W):
    playing = game()
    show it = mean(playing.W at end) + mean(d1 x W) + W(1, W)[2] + sizes[1].W + doubled(W)
    show grade = max("W", best)
```
"""


@pytest.mark.parametrize("word", WORDS)
def test_a_new_word_is_still_a_name(word):
    assert book_from(BOOK.replace("W", word)).ask("ask")["it"].exact == 3 + 2 + 2 + 3 + 4


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("reveal mod to mod 5", 1),
        ("reveal mod\n        to", 1),
        ("reveal if\n        to > 1 else 0", 7),
    ],
)
def test_a_line_may_start_with_a_variable_named_reveal(line, value):
    rules = f"rule shown(reveal, to):\n    {line}\nquestion ask: show it = shown(7, 2)"
    assert book_from(rules).ask("ask")["it"].exact == value


@pytest.mark.parametrize(("start", "value"), [("draw + from mod 3", 9), ("draw * from x 2", 28)])
def test_a_state_may_start_from_variables_named_draw_and_from(start, value):
    process = f"process game(draw, from):\n    state held = {start}\n    each turn: held += 1\n"
    question = "question ask:\n    run = game(7, 2)\n    show it = mean(run.held after 0)"
    assert book_from(process + question).ask("ask")["it"].exact == value
