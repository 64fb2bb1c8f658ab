"""Roll tables as published books write them: split, subheaded, merged, mistyped, translated, with chances."""

import random
from fractions import Fraction
from itertools import product

import pytest

from odds.language.markdown import read_markdown
from odds.limits import Limits
from verify.markdown_lint import check_plain


def check(text):
    return check_plain(read_markdown(text, "moor.md"), Limits())


def grid(text):
    """A table from rows parted by `;`."""
    top, *rows = text.split(";")
    return "".join(f"| {row} |\n" for row in (top, "|".join(["---"] * (top.count("|") + 1)), *rows))


def table(heading, keys):
    return grid(";".join([f"{heading} | Omen", *(f"{key} | Crows" for key in keys.split(";"))]))


def html(text):
    """`^2` after a cell merges it down, and `>2` across."""

    def cell(text):
        way = {"^": "rowspan", ">": "colspan"}.get(text[-2:-1])
        return f'<td {way}="{text[-1]}">{text[:-2]}</td>' if way else f"<td>{text}</td>"

    rows = ("\n".join(["<tr>", *map(cell, row.split("|")), "</tr>"]) for row in text.split(";"))
    return "\n".join(["<table>", *rows, "</table>\n"])


def faults(text):
    report = check(text)
    assert not report.skipped
    assert report.findings or report.proved
    return [(finding.check, finding.witness["roll"]) for finding in report.findings]


LAYOUTS = {
    "repeated key": grid("d6|d4|Find;1|-|a;2|1-2|b;2|3-4|c;3-4|-|d;KEY|-|e"),
    "empty key": grid("d6|d4|Find;1-2|1|a;|2-3|b;|4|c;3-4||d;KEY||e"),
    "ditto": grid('d6|d4|Find;1-4|1-2|a;"|3-4|b;KEY|1|c;^^|2-4|d'),
    "a column between": grid("d6|Kind|d4|Find;1-4|a|1-2|a;1-4|a|3-4|b;KEY|b|—|c"),
    "every row split": grid("d6|d6|Find;1-4|1-3|a;1-4|4-6|b;KEY|1-5|c;KEY|6|d"),
    "rows that take any": grid("d6|d4|Find;1|1-4|a;2|any|a;3|1-4|a;4|1|b;4|2-4|c;KEY|1-4|d"),
    "ten shown as 0": grid("d6|d10|Find;1-4|1-5|a;1-4|6-0|b;KEY|-|c"),
    "odd and even": grid("d6|d2|Find;1|-|a;2|odd|b;2|even|c;3-4|-|d;KEY|-|e"),
    "a finer die beside": grid("d6|d8|Find;1|1|a;1|2|b;2-4|3-5|c;KEY|6-8|d"),
    "numbered parts": grid("d6|Part|Find;1|-|a;2|1|b;2|2|c;3-4|-|d;KEY|-|e"),
    "subheadings like rolls": grid("d6|Meeting;Critical hits|x;1-4|a;King's Road|x;KEY|b"),
    "three keys": grid("d6|d4|d8|Find;1-4|1|1-4|a;1-4|1|5-8|b;1-4|2-4|-|c;KEY|-|-|d"),
    "no dice over the second": grid("d6|Then|Find;1||a;2|1-2|b;2|3-6|c;3-4||d;KEY||e"),
    "second key in the text": grid("d6|Find;1|a;2|1-3: b;2|4-6: c;3-4|d;KEY|e"),
    "a fault in the second": grid("d4|d6|Find;1|1-3|a;1|4-6|b;2|1-4|c;2|KEY|d;3-4|-|e"),
    "a fault in the only split": grid("d4|d6|Find;1|-|a;2|1-4|c;2|KEY|d;3-4|-|e"),
    "a longer table beside": grid("d2|A|d6|B;1|a|1|b;2|a|2|b;||3-4|b;||KEY|b"),
    "subheadings": grid("d6|Meeting;Day|Road;1-4|a;Night|Camp;KEY|b"),
    "one subheading": grid("d6|Meeting;1-4|a;**Night**|Camp;KEY|b"),
    "numbered subheadings": grid("d6|Meeting;Tier 1|Low;1-4|a;2nd level|High;KEY|b"),
    "a subheading in each cell": grid("d6|Meeting;Day|Day;1-4|a;Night|Night;KEY|b"),
    "a subheading a row": grid("d6|Meeting;Day|x;1-2|a;Dusk|x;3-4|a;Night|x;KEY|b"),
    "counted afresh": grid("d6|Meeting;Day|;1-3|a;4-6|b;Night|;1-2|a;3-4|b;KEY|c"),
    "the heading again": grid("d6|Meeting;1-4|a;Roll|Meeting;KEY|b"),
    "a note below": grid("d6|Meeting;1-4|a;KEY|b;Note|Reroll at sea"),
    "groups over the heading": grid("|Land|Sea;d6|Day|Day;1-4|a|a;KEY|b|b"),
    "merged subheadings": html("d6|Meeting;Day>2;1-4|a;Night>2;KEY|b"),
    "merged results": html("d6|Kind|Meeting;1-2|a^3|b;3-4|c;KEY|d"),
    "merged before the key": html("Kind|d6|Meeting;a^2|1-2|b;3-4|c;z|KEY|d"),
    "merged keys": html("d6|d4|Find;1-4^2|1-2|a;3-4|b;KEY|c>2"),
    "merged heading": html("Meetings>3;d6|Meeting>2;1-4|a|b;KEY|c>2"),
    "heading of two rows": html("d6^2|Meeting>2;Day|Night;1-4|a|b;KEY|c|d"),
    "paragraphs in cells": html("d6|Meeting;\n\n1-4\n\n|a;KEY|\n\n**b**\n\n"),
    "a table in a cell": html("d6|Meeting;1-4|<table><tr><td>9<td>x</table>;KEY|b"),
    "decorated keys": table("d6", "1 💀;2-4!;KEY"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_neither_makes_nor_hides_a_fault(name):
    assert faults(LAYOUTS[name].replace("KEY", "5-6")) == []
    assert faults(LAYOUTS[name].replace("KEY", "6")) == [("gap", 5)]
    assert faults(LAYOUTS[name].replace("KEY", "4-6")) == [("overlap", 4)]


@pytest.mark.parametrize(
    "rows",
    [
        "d4|d6|Find;1|1-3|a;1|4-6|a;2|-|b;2|-|c;3-4|-|d",
        "d4|A|d4|B;1|a|1|a;2|b|2|b;2|c|3|c;3-4|d|4|d",
        "d4|Cost|Find;1|5|a;2|1|b;2|2|c;3-4|9|d",
    ],
)
def test_a_repeated_key_that_nothing_splits_is_an_overlap(rows):
    assert faults(grid(rows)) == [("overlap", 2)]


def test_a_fault_in_a_second_roll_says_which_row_it_splits():
    (finding,) = check(LAYOUTS["a fault in the second"].replace("KEY", "6")).findings
    assert finding.message == "no row covers a roll of 5 on d6, where d4 is 2"


@pytest.mark.parametrize(
    ("keys", "slip", "meant"),
    [
        *((f"1-3;{slip};7-9;10-12", slip, "4-6") for slip in ["4=6", "4_6", "4 6", "6-4", "4-6-", "4 ot 6"]),
        *((f"1-3;{slip};7-9;10-12", slip, "4-6") for slip in ["46", "4-60", "44-6", "4-b", "$-6", "4.6"]),
        ("l-3;4-6;7-12", "l-3", "1-3"),
        ("l;2-6;7-12", "l", "1"),
        ("1-6;7-9;1O-12", "1O-12", "10-12"),
        ("1-6;7-9;10 or mroe", "10 or mroe", "10-12"),
        *((f"1-3;{slip};7-9;10-12", slip, "4-6") for slip in ["4-", "-6", "4+"]),
        ("1-2;3-4;5-6;7-9;1-12", "1-12", "10-12"),
        ("1=9;10;11;12", "1=9", "1-9"),
    ],
)
@pytest.mark.parametrize(
    "layout", [lambda text: text, lambda text: "Roll d12.\n\n" + text.replace("d12", "Roll")]
)
def test_a_mistyped_key_is_a_gap_at_that_key(keys, slip, meant, layout):
    report = check(layout(table("d12", keys)))
    (finding,) = report.findings
    assert (finding.check, finding.place.text, report.skipped) == ("gap", slip, ())
    assert finding.help == f"write `{meant}` in its place"


def test_a_mistyped_key_hides_no_other_fault():
    assert faults(table("d12", "10-12;7=9;1-6")) == [("gap", 7)]
    assert sorted(faults(table("d12", "1-3;4=6;7;8;9-10;10-12"))) == [("gap", 4), ("overlap", 10)]
    assert faults(grid("d6|A|d6|A;1|a|2|b;3|a|4?|b;5|a|6|b")) == [("gap", 4)]
    assert faults(grid("d8|1-2|3=4|5-6|7-8;Omen|a|b|c|d")) == [("gap", 3)]
    assert check(html("d6|A;1-2|a;3=4|b;5-6|c")).findings[0].place.text == "3=4"


@pytest.mark.parametrize(
    "keys",
    [
        "1-10;11-19;Natural 20",
        "Fumble;2-10;11-20",
        "1-6;Seven;8-20",
        "1-10;11-15;Anything goes",
        "1-10;11-19 with a shield;20",
        "1=5;6=10;11-15;16-19;20",
        "1-10;Doubles;12-20",
    ],
)
def test_a_roll_told_in_words_is_not_called_a_fault(keys):
    report = check(table("d20", keys))
    assert (report.findings, report.proved, len(report.skipped)) == ((), (), 1)


@pytest.mark.parametrize(
    ("heading", "keys"),
    [
        ("2W6", "2;3 bis 5;SIX;7 oder 8;9 oder mehr"),
        ("Wurf (1w20)", "bis 5;SIX;ab 7"),
        ("W%", "01–05;SIX;07–00"),
        ("1W7", "1-5;SIX;7"),
        ("2W", "2-5;SIX;7-12"),
        ("Jet (1D8)", "2 ou moins;de 3 à 5;SIX;7 et plus"),
        ("Tirada 1d8", "2 o menos;3 a 5;SIX;7 o más"),
        ("1d8", "da 1 a 5;SIX;7 o più"),
        ("1T8", "1 till 5;SIX;7 eller mer"),
        ("k100", "od 1 do 5;SIX;7 lub więcej"),
        ("2к6", "от 2 до 5;SIX;7 и выше"),
        ("1n10", "1-5;SIX;7-0"),
        ("1d8", "1 t/m 5;SIX;7 of hoger"),
        ("２Ｄ６", "２～５;SIX;７以上"),
        ("出目2D6", "5以下;SIX;7、8;9から12"),
    ],
)
def test_other_languages(heading, keys):
    assert faults(table(heading, keys.replace("SIX", "6"))) == []
    assert faults(table(heading, keys.replace("SIX;", ""))) == [("gap", 6)]


@pytest.mark.parametrize(
    "text",
    [
        grid("T4|T5|T6;1|2|3;2|3|4;4|5|6"),
        table("4k3", "1;2;4"),
        table("W5", "1;2;4"),
        "Auf Stufe 5 (2W6) und danach 11 (3W6).",
        "Au niveau 5 (2d6).",
    ],
)
def test_look_alikes_in_other_languages(text):
    report = check(text)
    assert (report.findings, report.skipped) == ((), ())


def test_prose_in_other_languages():
    assert faults("Wirf 1W4 und addiere deine Stufe.\n\n" + table("W4", "1;2;3;4;5")) == []
    assert faults("Wirf 1W4.\n\n" + table("Wurf", "1;2;4")) == [("gap", 3)]
    for form in ("**Trefferpunkte** N (2W6 + 3)", "Er erleidet N (3W6) Feuerschaden.", "Хиты N (3к6)"):
        assert not check(form.replace("N", "10")).findings
        assert check(form.replace("N", "11")).findings[0].witness["average"] == 10


def reactions(title, chances):
    rows = zip(["2", "3-5", "6-8", "9-11", "12"], chances.split(";"), strict=True)
    return grid(";".join([f"2d6|Reaction|{title}", *(f"{key}|a|{chance}" for key, chance in rows)]))


@pytest.mark.parametrize(
    ("title", "chances", "right", "wrong"),
    [
        ("Chance", "2.8%;25%;X;25%;2.8%", "44.4%", "44.5%"),
        ("Probability", "3%;25%;X;25%;3%", "44%", "45%"),
        ("%", "2.78;25.00;X;25.00;2.78", "44.44", "44.45"),
        ("%", "3%;25%;X;25%;3%", "44%", "42%"),
        ("Chance (2d6)", "0.028;0.25;X;0.25;0.028", "0.444", "0.417"),
        ("Odds", "1/36;9/36;X;1/4;1 in 36", "16/36", "15/36"),
        ("Odds", "1/36 (2.8%);1/4 (25%);4/9 (X);1/4 (25%);1/36 (2.8%)", "44.4%", "41.7%"),
        ("Wahrscheinlichkeit", "2,8 %;25 %;X;25 %;2,8 %", "44,4%", "41,7%"),
        ("Chance", "<3%;~25%;X;**25%**;about 3%", "44%", "50%"),
        ("At least", "100%;97.2%;X;27.8%;2.8%", "72.2%", "72.3%"),
        ("Cumulative %", "2.8;27.8;X;97.2;100", "72.2", "70.0"),
    ],
)
def test_printed_chances(title, chances, right, wrong):
    sound = check(reactions(title, chances.replace("X", right)))
    assert (sound.findings, sound.skipped, len(sound.proved)) == ((), (), 2)
    (finding,) = check(reactions(title, chances.replace("X", wrong))).findings
    assert (finding.check, finding.place.text, finding.witness["chance"]) == (
        "example-mismatch",
        wrong,
        right,
    )


@pytest.mark.parametrize(
    "text",
    [
        grid("2d6|Chance;7+|58.3%;8+|X;9+|27.8%;10+|16.7%"),
        "## Rolling 2d6\n\n" + grid("Target|Chance of success;7|58.3%;8|X;9|27.8%;10|16.7%"),
        grid("Total|Chance (2d6);2-6|X;7|16.7%;8-12|41.7%"),
        grid("2d6|2-6|7|8-12;Chance|41.7%|16.7%|X"),
        grid("2d6|Chance|2d6|Chance;2-6|41.7%|8-12|X;7|16.7%||"),
        html("2d6|Chance;2-6|41.7%;7|16.7%;8-12|X"),
        grid("d66|Chance;11-33|X;34-46|25%;51-66|33.3%"),
    ],
)
def test_chances_in_other_layouts(text):
    assert not check(text.replace("X", "41.7%")).findings
    assert [finding.place.text for finding in check(text.replace("X", "41.6%")).findings] == ["41.6%"]


@pytest.mark.parametrize(
    "text",
    [
        reactions("Chance", "2.7%;25%;44.4%;25%;2.7%"),
        reactions("Chance of an attack", "90%;25%;10%;25%;0%"),
        reactions("Chance", "90%;50%;10%;5%;0%"),
        reactions("Chance", "4 in 6;3 in 6;2 in 6;1 in 6;none"),
        grid("d6|Land|Chance;1-2|a|1 in 6;3-4|b|2 in 6;5-6|c|3 in 6"),
        reactions("Frequency", "1;9;16;9;1"),
        reactions("Chance", "2.8%;25%;44.4%;25%;2.8%").replace("2d6", "2d6 + Luck"),
    ],
)
def test_other_figures_are_not_wrong_chances(text):
    assert check(text).findings == ()


def test_chances_that_add_up_are_checked_however_many_are_wrong():
    assert len(check(reactions("Chance", "9%;27%;27%;27%;9%")).findings) == 5


def test_chances_agree_with_counting_rolls():
    chance = random.Random(3)
    for _ in range(40):
        count, sides, places = chance.randint(1, 3), chance.choice([6, 8, 10]), chance.randint(0, 2)
        totals = [sum(faces) for faces in product(range(1, sides + 1), repeat=count)]
        cuts = [count, *sorted(chance.sample(range(count + 1, count * sides + 1), 4)), count * sides + 1]
        spans = [range(cuts[n], cuts[n + 1]) for n in range(5)]
        odds = [Fraction(sum(total in span for total in totals), len(totals)) for span in spans]
        off = chance.randrange(5)
        shown = [
            f"{float(one) * 100 + (n == off) * 2 / 10**places:.{places}f}%" for n, one in enumerate(odds)
        ]
        rows = [f"{span[0]}-{span[-1]}|{text}" for span, text in zip(spans, shown, strict=True)]
        found = check(grid(";".join([f"{count}d{sides}|Chance", *rows]))).findings
        assert [finding.place.line for finding in found] == [off + 3]


def test_an_average_in_an_html_cell_is_found_once_at_its_line():
    (finding,) = check(html("Trap|Damage;Pit|9 (2d6)")).findings
    assert finding.place.text == "9 (2d6)"


def test_any_table_gives_a_report():
    chance = random.Random(11)
    cells = ["d6", "W4", "d6!", "Roll", "Total", "Chance", "%", "", "1", "2", "0", "1-3", "4-6", "4=6", "6+"]
    cells += ["46", "Day", "50%", "1/0", "0/6", "1 in 6", "~0%", "0.5", "a^2", "b>2"]
    for _ in range(1000):
        width = chance.randint(1, 4)
        top = "|".join(chance.choices(cells[:8], k=width))
        rows = [
            "|".join(chance.choices(cells[7:] + cells[7:13] * 3, k=width))
            for _ in range(chance.randint(0, 6))
        ]
        assert check(chance.choice([grid, html])(";".join([top, *rows]))).files == 1
