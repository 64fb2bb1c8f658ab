"""The editor service, on text in which ‸ marks the cursor."""

import pytest
from support import markdown

import odds
from cli.editor.keywords import FUNCTION_HELP
from cli.editor.service import Draft
from odds.language.builtins import FUNCTIONS

BASE = """Roll 2d6+1, and hope.

| Weapon | Damage |
|--|--|
| Dagger | 1d4 |
| Maul | 2d6 |

```odds
table weapons
input skill: 0..10 = 3 "Skill"
outcomes grades = miss | wound
rule hits(skill): d20 + skill >= 15
rule volley(arrows: 2..5): (arrows)d6
rule twice(n): 2 * n
process duel(skill):
    state health = 3
    each round:
        if hits(skill): health -= 1
    until health == 0
question attack(skill): show hit = hits(skill) "Hit"
```
"""


def asked(method, text, file="new.md"):
    text = markdown(text)
    before = text[: text.index("‸")].split("\n")
    draft = Draft({"base.md": BASE, file: text.replace("‸", "")}, odds.Limits())
    return getattr(draft, method)(file, len(before), len(before[-1]) + 1)


def in_base(method, marked):
    return asked(method, BASE.replace(marked.replace("‸", ""), marked, 1), "base.md")


def test_every_mistake_has_its_span():
    text = markdown("rule one: d6 + skil\nrule two: hits(1, 2)") + "\n``odds\nrule three: 3\n``\n"
    found = Draft({"base.md": BASE, "new.md": text}, odds.Limits()).mistakes()
    assert [(m.place.file, m.place.line) for m in found] == [("new.md", 2), ("new.md", 3), ("new.md", 6)]
    assert found[0].place.text == "skil"


def test_findings_have_their_check_and_wait_for_the_mistakes_to_go():
    text = markdown("rule share(n: 0..3): 6 / n")
    found = Draft({"a.md": text}, odds.Limits()).findings()
    assert [(f.check, f.severity, f.place.line) for f in found] == [("out-of-range", "error", 2)]
    assert Draft({"a.md": text.replace("6", "six")}, odds.Limits()).findings() == []


@pytest.mark.parametrize(
    ("text", "offered", "left_out"),
    [
        ("ru‸", {"rule", "question"}, {"hits", "show"}),
        ("rule blow(sk‸", {"skill"}, {"hits"}),
        (
            "rule blow(might):\n    bonus = 2\n    d6 + ‸",
            {"might", "bonus", "hits", "max", "maul", "wound"},
            {"n"},
        ),
        ("question q:\n    sh‸", {"show", "if"}, {"process"}),
        ("question q:\n    run = duel(1)\n    show x = ever run.‸", {"health", "ended"}, {"damage"}),
        ("rule blow: weapons[maul].da‸", {"damage"}, {"health"}),
        ('rule blow "A he‸', set(), {"hits"}),
    ],
)
def test_completion_works_in_an_unfinished_line(text, offered, left_out):
    found = {completion.text for completion in asked("completions", text)}
    assert offered <= found and not left_out & found


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("rule a: hi‸ts(2)", "rule hits("),
        ("rule a(skill): d6 + sk‸ill", "input skill"),
        ("rule a:\n    hits = 2\n    hits += 1\n    hi‸ts", "    hits = 2"),
        ("rule a: weapons[ma‸ul].damage", "| Maul"),
        ("rule a: 1 +\nrule b: wou‸nd", "outcomes grades"),
        ("question q:\n    run = duel(1)\n    show x = ever run.hea‸lth == 0", "    state health"),
    ],
)
def test_the_place_of_a_definition(text, line):
    assert asked("definition", text).source.startswith(line)


@pytest.mark.parametrize(
    ("marked", "said"),
    [
        ("2‸d6+1", "8 on average, from 3 to 13"),
        ("1d‸4", "2.5 on average"),
        ("d2‸0", "10.5 on average"),
        ("(arrows)d‸6", "7 on average, from 2 to 12\nWith Arrows 2"),
        ("if hi‸ts", "45% (9/20)\nWith Skill 3"),
        ("at‸tack", "Hit: 45% (9/20)"),
        ("tw‸ice", "rule twice(n)"),
        ("un‸til", "until wounds >= 3"),
    ],
)
def test_hover_gives_the_odds(marked, said):
    found = in_base("hover", marked)
    assert said in "\n".join((found.title, *found.lines))


def test_dice_have_odds_while_a_mistake_stands():
    assert "10.5 on average" in asked("hover", "rule a: 3‸d6 + (").lines[0]


def test_no_cursor_breaks_it():
    text = "> " + markdown('rule a(x): "é" + x.[\n\tfor . in 2d').replace("\n", "\n> ")
    draft = Draft({"a.md": text}, odds.Limits())
    for line in range(1, 8):
        for column in range(1, 26):
            place = draft.definition("a.md", line, column) or draft.hover("a.md", line, column)
            assert place is None or line in (2, 3)
            assert line in (2, 3, 4) or not draft.completions("a.md", line, column)


def test_colours():
    text = "- " + markdown('rule a(deck) "Hi #1": max(4d6kh3, deck) if yes else 2 # so').replace("\n", "\n  ")
    found = [(token.place.text, token.kind) for token in Draft({"a.md": text}, odds.Limits()).tokens("a.md")]
    assert found == [
        *[("rule", "keyword"), ('"Hi #1"', "string"), ("max", "function"), ("4d6kh3", "dice")],
        *[("if", "keyword"), ("yes", "keyword"), ("else", "keyword"), ("2", "number"), ("# so", "comment")],
    ]


def test_every_function_is_explained():
    assert FUNCTION_HELP.keys() == FUNCTIONS
