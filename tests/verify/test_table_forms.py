"""Roll tables as lists, sentences, grids and bare keys; and plain tables beside declared ones."""

import random

import pytest
from support import book_from

import verify
from odds.language.markdown import html_tables, read_markdown
from odds.limits import Limits
from verify.markdown_lint import check_plain


def check(text):
    return check_plain(read_markdown(text, "moor.md"), Limits())


def grid(text):
    """A table from rows parted by `;`."""
    top, *rows = text.split(";")
    return "".join(f"| {row} |\n" for row in (top, "|".join(["---"] * (top.count("|") + 1)), *rows)) + "\n"


def faults(text):
    report = check(text)
    assert not report.skipped
    assert report.findings or report.proved
    return [(finding.check, finding.witness["roll"]) for finding in report.findings]


FORMS = {
    "dice in the heading": "## Pack? Roll 1d6:\n\n" + grid(" | ;**1-2**|a (d8);3|b;4|c;KEY|d"),
    "dice in the sentence": "It is dark. Roll a d6 to see what comes.\n\n"
    + grid("#|Foe;1-2|a;3|b;4|c;KEY|d"),
    "dice in a caption": "*Failures (d6)*\n\n" + grid("1-2|a;3|b;4|c;KEY|d"),
    "dice over the results": grid(" |Effect (d6);1-2|a;3|b;4|c;KEY|d"),
    "no dice, folded": "## Skin\n\n" + grid(" | | | ;1|a|4|b;2|c|KEY|d;3|e|7-8|f"),
    "no dice named": grid("Roll|Result;1-2|a;3-4|b;KEY|c;7-20|d"),
    "other dice nearby": "It deals 1d8 damage.\n\n" + grid("Roll|Result;1-2|a;3-4|b;KEY|c;7-20|d"),
    "keys across": "Roll 1d6 and consult the table:\n\n" + grid(" | | ;1-2|3-4|KEY;a|b|c"),
    "percentile": grid("Land|Sea|Foe;01-04|01-50|a;KEY|51-90|b;07-00|91-00|c"),
    "a roll to a row": "Roll d8.\n\n" + grid("Skill|Lost|Near|Exact;Good|-|1-2|3-8;Poor|1-4|KEY|7-8"),
    "any letter": grid("1z8|Omen;1-2|a;3-4|b;KEY|c;7-8|d"),
    "either die": grid("d6 or d8|Omen;1-2|a;3-4|b;KEY|c;7-8|d"),
    "one column": grid("d6 rumours;1-2: a;3-4: b;KEY: c"),
    "short separator": "| d6 | Loot |\n|---|\n| 1-2 | a |\n| 3-4 | b |\n| KEY | c |\n",
    "no separator": "| d6 | Loot |\n| 1-2 | a |\n| 3-4 | b |\n| KEY | c |\n",
    "an admonition": "```ad-note\n" + grid("d6|Loot;1-4|a;KEY|b") + "```\n",
    "bullets": "Roll 1d6:\n\n- 1-2: a\n  - 1-3: aside\n- **3-4** b\n- KEY: c\n",
    "lines": "Roll 1d6 for the weather.\n1-2: a\n3-4: b\nKEY: c\n",
    "paragraphs": "## Weather (d6)\n\n**1-2.** a\n\nMore on a.\n\n**3-4.** b\n\n**KEY.** c\n",
    "bare numbers": "Roll 1d6 for the part.\n\n1 Head: a\n\n2 Arm: b\n\n3-4 Leg: c\n\nKEY Tail: d\n",
    "bare numbers among ranges": "Roll 1d6:\n1-2 a, which lasts\n3 turns\n3-4 b\nKEY c\n",
    "a stat block": "```statblock\nname: Tin\ndesc: It breaks. Roll 1d6.\n\n1-4 Cog: a\n\nKEY Fan: b\nac: 3\n```\n",
    "keys in words": "Roll d8:\n\n**4 And Under**: a\n\n**KEY**: b\n\n**7 or More**: c\n",
    "a list with no dice": "It varies.\n\n- **1-2**: a\n- **3/4**: b\n- **KEY**: c\n- **7-8**: d\n",
    "a falling list": "By result:\n\n- **Critical**: z\n- **7-8**: a\n- **KEY**: b\n- **3-4**: c\n- **1-2**: d\n",
    "headings": "Roll d6.\n\n### 1-2. Fen\n\nWet.\n\n#### Who\n\n### 3-4. Tor\n\n### KEY. Wood\n\n## Next\n",
    "dice in brackets": "When it is cut by a blade of any kind, a limb grows back at once (d6):\n1-4: a\nKEY: b\n",
    "dice in words": "Roll a six-sided die; 1-2 = a, 3-4 = b, KEY = c",
    "a list called a table": "## Foe Table\n\n**1.** a\n**2.** b\n**3.** c\n**4.** d\n**KEY.** e\n**7.** f\n**8.** g\n",
    "a sentence after a roll": "It needs a 1d8 roll. On a roll of 1-4, a. On a roll of KEY, b. On a roll of 7-8, c.",
    "a check": grid("Charm check|Result;2 or less|a;3-4|b;KEY|c;7+|d"),
    "an empty line": grid("d6|Loot;1-2|a;3-4|b") + "| KEY | c |\n",
    "subheadings with numbers": grid("d6|Loot;500 coins| ;1-3|a;4-6|b;900 coins| ;1-4|c;KEY|d"),
    "other digits": grid("۱d۱۰۰|Loot;۰۱-۰۴|a;KEY|b;۰۷-۰۰|c"),
    "a syllable for die": grid("১ডি৬|Loot;১-৪|a;KEY|b"),
    "two columns that go on": grid("d8 (day)|d8 (night)|Foe;1-2|1-3|a;3|4|b")
    + grid("d8 (day)|d8 (night)|Foe;4-7|KEY|c;8|7-8|d"),
    "a roll to a row, after other dice": "Then roll 1d20+80.\n\n"
    + grid("Skill|Lost|Near|Exact;Good|1-4|KEY|7-100;Poor|1-50|51-90|91-100"),
    "a sentence with no dice": "Clear it by the result: **1-2**: one, **3/4**: two, **KEY**: three, **7-8**: all.",
    "a sentence with results": "Roll a d8. On a result of 1-4, a. On a result of KEY, b. On a result of 7-8, c.",
    "a sentence": "Roll 1d6. 1: ear, 2-4: hand, KEY: foot. It takes 2 days to heal.",
    "a sentence in bold": "It mutates. 1d6: **1.** eye, **2-4.** bone, **KEY.** finger",
    "a sentence with no signs": "Roll d6 for kin: 1 dwarf, 2-4 elf, KEY human. It returns at 1 HP, 2 Fatigue.",
    "a sentence with on": "Roll a d8. On a 1 to 2, a. On a 3 or 4, b. On a KEY, c. On a 7-8, d.",
    "a sentence after other dice": "It is mad for d4 rounds (roll d6): 1-2 sleeps, 3-4 runs, KEY bites",
    "a sentence after a bar": "Roll 1d6 \\| 1: neck, 2-4: hands, KEY: eye.",
    "a sentence after a dash": "Roll 1d6 — 1: neck, 2-4: hands, KEY: eye.",
    "a sentence in a cell": grid("Trap|Effect;Pit|Roll 1d6 (1-2 = a, 3-4 = b, KEY = c)"),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_form_neither_makes_nor_hides_a_fault(name):
    assert faults(FORMS[name].replace("KEY", "5-6")) == []
    assert faults(FORMS[name].replace("KEY", "6")) == [("gap", 5)]
    assert faults(FORMS[name].replace("KEY", "4-6")) == [("overlap", 4)]


PAIRS = [(first, second) for first in range(1, 7) for second in range(1, 7)]
BY_TWO_DICE = {
    "two columns": lambda pairs: (
        "Roll d6 for each.\n\n## Trades\n\n"
        + grid(";".join(["Grit|Coin|Trade", *(f"{first}|{second}|smith" for first, second in pairs)]))
    ),
    "headings": lambda pairs: "".join(
        f"### {first}{second}. Wight\n\nIt bites.\n\n" for first, second in pairs
    ),
    "a grid with a title": lambda pairs: grid(
        "Verbs|1|2|3|4|5|6"
        + "".join(
            f";{first}" + "".join("|gather" if (first, n) in pairs else "| " for n in range(1, 7))
            for first in range(1, 7)
        )
    ),
}


@pytest.mark.parametrize("name", BY_TWO_DICE)
def test_two_dice_that_no_title_names(name):
    assert faults(BY_TWO_DICE[name](PAIRS)) == []
    missing = faults(BY_TWO_DICE[name]([pair for pair in PAIRS if pair != (3, 6)]))
    assert missing == [("gap", 6 if name == "two columns" else 36)]


def test_a_list_as_long_as_a_large_die_needs_no_words():
    assert faults("## Names\n\n" + "".join(f"{number}. Ash\n" for number in range(1, 37))) == []


def test_one_range_is_enough_after_a_word_of_rolling():
    assert faults("Each turn, roll a die to act\n\n- 1-2: a\n- 3: b\n- 5: c\n- 6: d\n") == [("gap", 4)]


def test_a_grid_of_two_kinds_of_dice():
    rows = "1|a|b|c|d;2|a|b|c|d;3|a|KEY|c|d;4|a|b|c|d;5|a|b|c|d;6|a|b|c|d"
    assert faults(grid(f"d6 / d4|1|2|3|4;{rows}")) == []
    assert faults(grid(f"d6 / d4|1|2|3|4;{rows.replace('KEY', ' ')}")) == [("gap", 32)]


@pytest.mark.parametrize(
    "text",
    [
        "Roll d6 for noise.\n\n## 1. Hall\n\n## 2-3. Cells\n\n## 4. Well\n\n## 5. Crypt\n\n## 8. Vault\n",
        "Roll two six-sided dice. One picks the row (1-6), and one the column (1-6).",
        grid("S|D|C|I;+2|+2|+1|-2;+1|+3|0|0"),
        "Roll 1d6 to wake it.\n\n1 HP, 2 Armor\n\n2 rations\n",
        grid("Level|1|2|3|4|5|6" + "".join(f";{level}|2|1|-|-|-|-" for level in range(1, 7))),
    ],
)
def test_numbers_that_are_no_rolls(text):
    report = check(text)
    assert not (report.findings or report.proved or report.skipped)


def test_a_first_die_at_its_highest_may_have_a_penalty():
    report = check("Hit Points 5 (1d6 - 1)")
    assert not report.findings and "at its highest" in report.skipped[0].message


def test_fixed_amounts_after_dice_are_not_called_wrong_averages():
    report = check(grid("Size|Damage;1|d6 (3);2|2d4 (4);3|2d8 (8);4|3d6 (9)"))
    assert not report.findings
    assert "mostly not their averages" in report.skipped[0].message
    assert len(check(grid("Size|Damage;1|d6 (3);2|2d4 (5);3|2d8 (8);4|3d6 (10)")).findings) == 1


def numbered(numbers):
    return "".join(f"{number}. Smoke\n" for number in numbers)


def test_numbered_lists():
    assert faults("## Roll d6 for the smell\n\n" + numbered("12345")) == [("gap", 6)]
    assert faults("**d6 smells**\n\n" + numbered("12456")) == [("gap", 3)]
    assert faults("Roll d4:\n\n" + numbered("12345")) == [("unreachable", 5)]
    assert faults("Roll d6:\n\n" + numbered("111111")) == []
    assert faults("Roll d6:\n\n" + numbered("123") + "\n\\column\n\n" + numbered("456")) == []


@pytest.mark.parametrize(
    "text",
    [
        "To attack, roll a d4:\n\n1. Choose a foe.\n2. Add your skill.\n3. Compare the total.\n",
        "Roll 1d6, and follow these steps:\n\n" + numbered("12345"),
        "The trap deals 1d6 damage:\n\n" + numbered("12345"),
        "Roll a d6. On a 1, the wand breaks. On a 5-6, it glows.",
        "Roll 1d6: 2 goblins, 3 orcs and 5 rats come.",
        "Roll 1d6 for damage.\n\n" + grid("Level|Bonus;1|a;2|b;3|c;5|d"),
        grid("Size|Hull|Armour;Small|1-20|1-3;Large|21-40|1-6"),
    ],
)
def test_what_is_not_rolled_on_is_left_alone(text):
    report = check(text)
    assert (report.findings, report.proved, report.skipped) == ((), (), ())


@pytest.mark.parametrize(
    "text",
    [
        "Roll d20:\n\n" + numbered("12345"),
        "Roll 1d6 (one is the neck), 2: hands, 3-6: eye.",
        "Roll 1d6. 1-2: a, 3-4: b, otherwise nothing.",
        "Roll d20 on this table.\n\n" + grid(" | ;1|a;2|b;3|c"),
        grid("Roll|Result;1-3|a;Doubles|b"),
    ],
)
def test_what_is_rolled_on_and_cannot_be_checked_is_named(text):
    report = check(text)
    assert (report.findings, report.proved, len(report.skipped)) == ((), (), 1)


def test_a_d66_grid():
    rows = [f"{tens}|a|b|c|d|e|f" for tens in "123456"]
    whole = grid(";".join([" |1|2|3|4|5|6", *rows]))
    assert faults(whole) == []
    assert faults(whole.replace("| 4|a|b|c|d|e|f |\n", "")) == [("gap", 41)]
    assert faults(whole.replace("| 2|a|b|c", "| 2|a|b|")) == [("gap", 23)]
    assert faults("## Roots (d66)\n\n" + grid(" |1-2|3-4|5-6;1-3|a|b|c;4-5|d|e|f")) == [("gap", 61)]


def test_a_table_goes_on_only_under_the_same_heading():
    first, rest, falling = (grid(f"d6|Sky;{rows}") for rows in ("1-2|a;3-4|b", "5|a;6|b", "6|a;4-5|b;1-3|c"))
    assert faults(first + rest) == faults(f"# Sky\n\n{first}# Sky (cont.)\n\n{rest}") == []
    assert faults(first + falling) == faults(f"{first}# Next\n\n{falling}") == [("gap", 5)]
    assert [finding.check for finding in check(f"{first}# Next\n\n{rest}").findings] == ["gap"]


def test_a_column_of_words_may_split_a_key():
    assert faults(grid("d4|Ground|Find;1|wood|a;1|marsh|b;2|any|c;3|any|d;4|any|e")) == []
    assert sorted(faults(grid("d4|Ground|Find;1|wood|a;1|marsh|b;3|any|d;4|any|e"))) == [
        ("gap", 2),
        ("overlap", 1),
    ]
    assert faults(grid("d4|Name|Find;1|Al|a;1|Bo|b;2|Cy|c;3|Di|d;4|Ed|e")) == [("overlap", 1)]


def test_the_same_long_text_twice_is_a_note():
    long = "A crow lands nearby and will not leave."
    (finding,) = check(grid(f"d4|Omen;1|{long};2|Rain;3|Rain;4|{long.lower()}")).findings
    assert (finding.check, finding.severity, finding.place.line) == ("near-duplicate", "note", 6)


@pytest.mark.parametrize(
    "form",
    [
        grid("Level|Damage;1|`2d6+3` (N)"),
        "Hit Dice: 3d6 (N hp)",
        grid("Level|Damage|Average;1|2d6 + 3|N"),
        "```statblock\nname: Rat\nhp: N\nhit_dice: 2d8 + 1\n```\n",
        '```statblock\nactions:\n  - desc: "Hit: N (2d6 + 3) damage."\n```\n',
    ],
)
def test_averages_in_other_forms(form):
    sound = check(form.replace("N", "10"))
    assert (sound.findings, len(sound.proved)) == ((), 1)
    (finding,) = check(form.replace("N", "8")).findings
    assert (finding.witness["average"], "8" in finding.place.text) == (10, True)


@pytest.mark.parametrize(
    "text",
    [
        "Damage 2d6 (12).",
        "Damage 1d8 (5).",
        "HP 112 (15d10 + 25)",
        "HP 34 (3d8 + 1d10 + 16)",
        "See 2d6 (41).",
    ],
)
def test_other_conventions_are_not_wrong_averages(text):
    assert check(text).findings == ()


@pytest.mark.parametrize(
    ("dice", "faces"),
    [
        ("d12", range(1, 13)),
        ("2d6 + 1", range(3, 14)),
        ("1d10min3", range(3, 11)),
        ("2d8ro1", range(2, 17)),
        ("d{1,2,3,5,8,13,21,34}", [1, 2, 3, 5, 8, 13, 21, 34]),
        ("d6 x 10", range(10, 70, 10)),
        ("d66", [10 * tens + units for tens in range(1, 7) for units in range(1, 7)]),
        ("d10", range(10)),
        ("d6!", [face for face in range(1, 60) if face % 6]),
    ],
)
def test_a_table_gets_one_verdict_plain_and_declared(dice, faces):
    chance = random.Random(dice)
    for _ in range(4):
        cuts = [0, *sorted(chance.sample(range(1, len(faces)), 5)), len(faces)]
        spans = [[cuts[n], cuts[n + 1] - 1] for n in range(6)]
        span = chance.choice(spans[1:-1])
        span[1] = max(span[0], span[1] + chance.choice([-1, 0, 1]))
        keys = [f"{faces[low]}-{faces[high]}" for low, high in spans]
        keys[-1] = keys[-1].partition("-")[0] + "+" if dice == "d6!" else keys[-1]
        text = grid(";".join([f"{dice}|Omen", *(f"{key}|a" for key in keys)]))
        covers = [sum(low <= at <= high for low, high in spans) for at in range(len(faces))]
        expected = [("overlap" if n else "gap", faces[at]) for at, n in enumerate(covers) if n != 1]
        declared = verify.check(book_from(f"{text}```odds\ntable omens\n```"), cache=False).findings
        assert faults(text) == [(found.check, found.witness["roll"]) for found in declared] == expected


def test_exploding_dice_in_a_cell_leave_any_range():
    text = grid("Foe|Harm;Rat|d6!") + "```odds\ntable foes:\n    harm: 1..100\n```"
    (finding,) = verify.check(book_from(text), cache=False).findings
    assert finding.check == "out-of-range"


def test_dominated_rows_agree_with_comparing_each_pair():
    chance, ranks = (
        random.Random(5),
        {"1": (1, 1), "2": (2, 2), "4": (4, 4), "d2": (1, 2), "d4": (1, 4), "d2+2": (3, 4)},
    )
    rules = "```odds\ntable gear:\n    harm: higher is better\n    cost: lower is better\n```"

    def matches(first, second):
        (low, high), (other_low, other_high) = ranks[first[0]], ranks[second[0]]
        return low >= other_low and high >= other_high and first[1] <= second[1]

    for _ in range(10):
        rows = [(chance.choice([*ranks]), chance.randint(1, 4)) for _ in range(6)]
        text = grid(
            ";".join(["Item|Harm|Cost", *(f"i{n}|{harm}|{cost}" for n, (harm, cost) in enumerate(rows))])
        )
        beaten = [
            f"i{n}"
            for n, row in enumerate(rows)
            if any(matches(rival, row) and (m < n or not matches(row, rival)) for m, rival in enumerate(rows))
        ]
        assert [
            found.detail for found in verify.check(book_from(text + rules), cache=False).findings
        ] == beaten


@pytest.mark.parametrize(
    "text",
    [
        '<table><tr><td title="a > b">1<td>x &amp; y</table>',
        "<TABLE>\n<tr><td\n  class=k>1</td><td>x &amp; y</td></tr>\n</TABLE>",
        "<table><![odd]><script>'<td>2'</script><tr><td>1<td>x &amp; y",
    ],
)
def test_html_is_read_as_a_browser_reads_it(text):
    (table,) = html_tables(read_markdown(text, "moor.md"))
    assert [row.cells for row in table.rows] == [("1", "x &amp; y")]


def test_a_list_under_the_range_of_a_first_roll_is_a_table():
    assert faults("##### (1-3)\n\n1. a\n2. b\n3. c\n4. d\n6. e\n") == [("gap", 5)]
