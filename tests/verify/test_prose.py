"""Prose against rule."""

import pytest
from support import markdown, run_odds

from odds.language.loader import build_model
from odds.language.markdown import read_markdown
from odds.limits import Limits
from verify.prose.drift import drifts
from verify.prose.pairing import mismatches_in, passages


def model(prose, rule):
    document = read_markdown(f"# Rules\n\n{prose}\n\n{markdown(rule)}", "game.md")
    return build_model("game", [document], Limits())


def found(prose, rule):
    pairs = mismatches_in(passages(model(prose, rule)))
    return [(pair.prose.place.text, pair.rule.place.text) for pair in pairs]


@pytest.mark.parametrize(
    ("prose", "rule", "pair"),
    [
        ("On 9 or more you swim across.", "rule a(b: 0..9): 2d6 + b >= 8", ("9", "8")),
        ("You hit on **15+**.", "rule a: d20 > 15", ("15", "15")),
        ("Roll over 14.", "rule a: d20 >= 14", ("14", "14")),
        ("Roll a d20. You need\nfifteen to hit.", "rule hits: d20 >= 18", ("fifteen", "18")),
        (
            "A sword deals 1d8 damage, and hits if a d20 shows 12.",
            "rule a: d6 if d20 >= 12 else 0",
            ("1d8", "d6"),
        ),
        ("Roll three six-sided dice.", "rule a: 2d6", ("three six-sided", "2d6")),
        ("Cover adds +2 to the target of 10.", "rule a(cover): 10 + (3 if cover else 0)", ("2", "3")),
        ("A hero starts with 20 health.", "setting health = 25", ("20", "25")),
        ("Armour halves the damage.", "rule a(damage): damage // 3", ("halves", "3")),
        ("> - There is a 30% chance of rain.", "rule rain: happens(35%)", ("30%", "35%")),
        ("A potion heals 4.", "rule a(health): min(12, health + 5)", ("4", "5")),
        ("Roll three dice and keep the lowest two.", "rule a: 3d6kh2", ("lowest", "kh")),
        ("Roll 4d6, dropping the lowest.", "rule a: 4d6dh1", ("lowest", "dh")),
        (
            "5 or more pearls win. For example, 6 pearls do.",
            "rule a(b): b > 5\nrule c(b): b >= 5",
            ("5", "5"),
        ),
        (
            "Add 3 shells to the price of a pearl.",
            "rule shells(price): price + 4\nrule b(weight): weight - 3",
            ("3", "4"),
        ),
    ],
)
def test_a_close_pairing_is_reported(prose, rule, pair):
    assert found(prose, rule) == [pair]


@pytest.mark.parametrize(
    ("prose", "rule"),
    [
        ("Roll over 14.", "rule a: d20 >= 15"),
        ("You need 15.", "rule a: d20 > 14"),
        ("Beat 14 to hit.", "rule a: d20 >= 15"),
        ("You fail on nine or less.", "rule a: 2d6 >= 10"),
        ("Roll at or under 12.", "rule a: d20 < 13"),
        ("A miss by 30 or more is a fumble.", "rule a(margin): margin <= -30"),
        ("You may reroll up to three times.", "rule a(rerolls): rerolls < 3"),
        ("It works 30% of all days.", "rule a: d10 <= 3"),
        ("Damage goes up by 50%.", "rule a(damage): damage * 3/2"),
        ("Take half.", "rule a(damage): damage * 0.5"),
        ("Roll against the target on page 14.", "rule a: d20 >= 15"),
        ("Meet the target. For example, Ada rolls 14, and misses.", "rule a: d20 >= 15"),
        ("Roll 2d6, and look for doubles.", "rule a: d6 == d6"),
        ("Roll a d20 with advantage.", "rule a: 2d20kh"),
        ("Roll 3d6.", "rule a: sum(3 of d6)"),
        ("5s and 6s are hits.", "rule hits: 5d6cs>4"),
        ("On 9 or more you swim across.", "rule a: 2d6 >= 8  # meant: the river is low"),
        ("The rules of 1986 are kept.", "rule a(rules): rules + 2000"),
        ("Roll 4d6 and drop the lowest.", "rule a: 4d6kh3"),
        ("Discard the highest die.", "rule a: sum(pool(3d6)) - sum(highest(1, pool(3d6)))"),
        ("Keep the higher roll, or take the lower if you are blind.", "rule a: 2d20kl"),
        ("The highest roll goes first.", "rule a: 2d20kl"),
        (
            "Eat less at 6 sacks or fewer.",
            "rule a(sacks): sacks < 7\nquestion b(sacks: 0..9): show it = sacks <= 5",
        ),
        ("Take over 1 die.", "rule a(b) -> 1..8: b"),
    ],
)
def test_the_same_thing_in_other_words_is_not(prose, rule):
    assert found(prose, rule) == []


PROSE, RULE = (
    "Skill runs to 18. You need 15, and deal 2d6 + 1.",
    "rule a(b: 0..18): 2d6 + 1 if d20 + b >= 15 else 0",
)


@pytest.mark.parametrize(
    ("prose", "rule", "expected"),
    [
        (PROSE, RULE.replace(">= 15", ">= 18"), [("15", "18", "15")]),
        (PROSE.replace("15", "18"), RULE, [("15", "15", "18")]),
        (PROSE, RULE.replace("2d6", "3d6"), [("2d6", "3d6", "2d6")]),
        (PROSE.replace("15", "16"), RULE.replace("15", "16"), []),
        (PROSE.replace("need 15", "need over 14"), RULE, []),
        (PROSE, RULE.replace(">= 15", "> 14"), []),
        (PROSE + " See page 12.", RULE.replace("else 0", "else 3"), []),
    ],
)
def test_a_change_to_one_side_alone_needs_no_guess(prose, rule, expected):
    moved = drifts(model(PROSE, RULE), model(prose, rule))
    assert [
        (was.place.text, pair.rule.place.text, pair.prose.place.text) for pair, was, _ in moved
    ] == expected


@pytest.mark.parametrize("form", ["text", "markdown"])
@pytest.mark.parametrize(
    ("prose", "rule", "said"),
    [
        (PROSE.replace("15", "16"), RULE, "“15” became “16”, but the rule still has"),
        (PROSE, RULE.replace("15", "18"), "but the prose still says “15”"),
    ],
)
def test_a_diff_says_so_once(prose, rule, said, form, tmp_path):
    for name, version in {"old.md": (PROSE, RULE), "new.md": (prose, rule)}.items():
        (tmp_path / name).write_text("\n".join(model(*version).documents[0].lines))
    ran = run_odds("diff", tmp_path / "old.md", tmp_path / "new.md", "--format", form)
    assert said in " ".join(ran.out.split()) and "1 new finding" in ran.out
