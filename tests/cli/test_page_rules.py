"""The page of the rules: other people's Markdown, its links, and the marks of the verifier."""

import re

import pytest
from pages import elements, get, ids, links, part, words, written
from served import GAME, MARKUP

import odds
from cli.page.checking import check, version_at
from verify.findings import Finding, Report

RULES = """\
```odds
question luck "Luck?":
    input bonus: 0..3 = 1 "Bonus"
    input blessed: yes | no = yes "Blessed"
    cases:
        bonus < 3 or blessed: need = 10
    show lucky = d20 + bonus >= need "Lucky"
```
"""
DUEL = """\
input rank: 1..5 = 2 "Rank"
ruling ties = win | lose "A tie"

rule armour(rank) -> 0..5:
    rank

rule beats(roll, need):
    roll > need or (roll == need and ties is win)

question guard(rank) "Safe?":
    show safe = beats(d6, armour(rank)) "Safe"

question aim "Hit?":
    input range: 0..3 = 1
    cases:
        range < 2: need = 3
        range > 2: need = 5
    show hit = d6 >= need "Hit"
"""
GAPPY = "| d6 | Omen |\n|---|---|\n| 1-3 | Crows |\n| 5-6 | Rain |\n"


def rules_of(folder, files):
    source = written(folder, files)
    name = source.books()[0].name
    return get(source, f"/-/rules/{name}", checked=check(source, name))


def prose(page):
    return page.html.partition("</details>")[2]


def test_findings_stand_under_their_lines(tmp_path):
    source = written(tmp_path, {"game.md": GAME})

    def finding_at(text, message):
        line = next(number for number, line in enumerate(GAME.split("\n"), 1) if text in line)
        return Finding(
            check="gap", subject=text, place=odds.Place(source.book, line), message=message, help=MARKUP
        )

    findings = (
        finding_at("d20 + wind", "IN-RULE"),
        finding_at("| Ring", "IN-ROW"),
        finding_at("*Aim*", "IN-PROSE"),
    )
    checked = Report(findings=findings)
    page = get(source, "/-/rules/game", checked=checked)
    assert re.search(r"alert\(3\)\) error gap IN-PROSE .* Zone Name", words(prose(page)))
    assert re.search(r"2 Ring error gap IN-ROW .* 3 Bull", words(prose(page)))
    assert re.search(r"skill - 1\) error gap IN-RULE .* question throw", words(prose(page)))
    assert "img" not in {tag for tag, _ in elements(page)}


def test_a_finding_leads_to_the_question_that_shows_it(tmp_path):
    page = rules_of(tmp_path, {"game.md": RULES})
    (link,) = [link for link in links(page) if link.startswith("/luck")]
    link, _, shown = link.partition("#")
    assert (link, shown) == ("/luck?bonus=3&blessed=no&odds.sheet=no", "answer") and "--" not in words(
        page.html
    )
    assert "no case" in words(get(written(tmp_path, {"game.md": RULES}), link, sheet="bonus = 0").html)


def test_a_finding_that_no_question_shows_leads_to_the_nearest_and_says_so(tmp_path):
    claim = 'claim modest "Armour is never above 4":\n    for rank: armour(rank) <= 4\n'
    page = rules_of(tmp_path, {"game.md": f"It does 9 (2d6) damage.\n\n```odds\n{DUEL}{claim}```\n"})
    assert "/guard?rank=5&odds.sheet=no#answer" in links(page) and "/roll?dice=2d6" in links(page)
    assert "Ask “Safe?”, which shares its rules (Rank 5)" in page.html


def test_each_mark_is_its_own_and_each_cited_line_is_a_link(tmp_path):
    overlapping = GAPPY.replace("5-6", "3-6")
    unreadable = GAPPY.replace("5-6", "some")
    page = rules_of(
        tmp_path, {"game.md": f"# Omens\n\n{GAPPY}\n{GAPPY}\n{overlapping}\n{unreadable}\n{RULES}"}
    )
    assert len(ids(page)) == len(set(ids(page)))
    assert words(prose(page)).count("no row covers a roll of 4") == 2
    assert "/roll?dice=d6&target=4" in links(page)
    assert {link.partition("#")[2] for link in links(page) if "#" in link} <= set(ids(page))
    assert re.search(r'<a href="/-/rules/game#line-1-15"[^>]*>[^<]*game.md:15:3</a>', page.html)
    assert re.search(r"skipped Omens: \w.* game.md:\d\d", part(page, r'class="found">(.*?)</ul>'))


def test_headings_have_githubs_anchors_and_chapters_their_natural_order(tmp_path):
    wanted = ["2-combat.md#examples", "2-combat.md#examples-1", "2-combat.md#a-bold-move", "#examples"]
    files = {
        "1-start.md": f"# The *start*\n\n{' '.join(f'[go]({link})' for link in wanted)}\n\n## Examples\n{RULES}",
        "2-combat.md": "# Combat\n## Examples\nfirst\n## Examples\nsecond\n## A **bold** [move](1-start.md)!\nthird",
        "10-appendix.md": "# `Appendix`",
    }
    page = rules_of(tmp_path, files)
    landed = [
        words(page.html.partition(f'<h3 id="{target}"')[2].partition("</h3>")[2]).split()[0]
        for target in re.findall(r'href="#([^"]*)"[^>]*>go<', page.html)
    ]
    assert landed == ["first", "second", "third", "question"]
    contents = part(page, r'<nav id="sections"[^>]*>(.*?)</nav>')
    assert contents == "The start Examples Combat Examples Examples A bold move! Appendix"


HTML_TABLE = (
    "<table>\n<tr><th>d6</th><th>Omen</th></tr>\n<tr><td>1-3</td><td><b>Crows</b></td></tr>\n"
    "<tr><td>5-6</td><td>Rain</td></tr>\n</table>\n"
)


@pytest.mark.parametrize(
    "text",
    [
        '!!! note "Omens"\n' + "".join(f"    {line}\n" for line in GAPPY.splitlines()),
        HTML_TABLE,
        HTML_TABLE.replace("Rain", "\n\nRain\n\n"),
        f'<div class="wide">\n{GAPPY}</div>\n',
        GAPPY.replace("| 5-6", "<!-- | 4 | Fog | -->\n| 5-6").replace("Crows", "Crows<br>"),
    ],
)
def test_a_table_is_drawn_as_the_verifier_reads_it(tmp_path, text):
    page = rules_of(tmp_path, {"game.md": f"{text}\n{RULES}"})
    said = words(prose(page))
    assert re.search(r"d6 Omen 1-3 Crows error gap no row covers a roll of 4 .* 5-6 Rain question luck", said)
    assert prose(page).count("<tr") == 4 and not re.search(r"[<|!]", said.partition("question luck")[0])


def test_only_rules_that_are_read_are_drawn_as_rules(tmp_path):
    hidden = RULES.replace("luck", "dropped")
    page = rules_of(tmp_path, {"game.md": f"<!--\n{hidden}-->\n\n```text\nquoted\n```\n\n{RULES}"})
    assert (
        "dropped" not in prose(page) and prose(page).count('class="block"') == 1 and "quoted" in prose(page)
    )


def test_an_edit_to_the_prose_is_checked_without_the_solver(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    source, said = written(tmp_path, {"game.md": f"# Luck\n\n{RULES}"}), []
    check(source, "game")
    written(tmp_path, {"game.md": f"# Fortune\n\nNew words.\n\n{GAPPY}\n{RULES}\n## More\n"})
    assert "2 errors" in get(source, "/-/rules/game", checked=check(source, "game", said.append)).html
    assert said and not any(", " in label for label in said)


@pytest.mark.parametrize(
    ("old", "new", "searched"),
    [
        ("range > 2", "range >= 2", {"aim"}),
        ("-> 0..5", "-> 0..4", {"armour", "guard"}),
        ("beats(d6", "beats(d8", {"armour", "guard"}),
        ("rank: 1..5", "rank: 1..6", {"armour", "guard"}),
        ('"A tie"', '"A draw"', {"armour", "guard"}),
        ("input rank:", 'game "Duel"\ninput rank:', {"armour", "guard", "aim"}),
    ],
)
def test_an_edit_to_a_rule_has_only_what_rests_on_it_searched_again(
    tmp_path, monkeypatch, old, new, searched
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    source, said = written(tmp_path, {"game.md": f"```odds\n{DUEL}```\n"}), []
    check(source, "game")
    written(tmp_path, {"game.md": f"Words.\n\n```odds\n{DUEL.replace(old, new)}```\n"})
    check(source, "game", said.append)
    assert {label.partition(", ")[2] for label in said} & {"armour", "guard", "aim"} == searched


def test_an_edit_to_a_marked_figure_is_checked(tmp_path):
    text = f"```odds\n{DUEL}```\n\nYou hit 67%<!-- odds.figure aim hit --> of the time.\n"
    source = written(tmp_path, {"game.md": text})
    _, version = check(source, "game"), version_at(source, "/-/rules/game")
    written(tmp_path, {"game.md": text.replace("67%", "90%")})
    assert version_at(source, "/-/rules/game") != version
    assert "the text has 90%" in get(source, "/-/rules/game", checked=check(source, "game")).html


@pytest.mark.parametrize(
    ("text", "html"),
    [
        (
            '<table><caption>Omens</caption><tr><td rowspan="2" onclick="x">a<td>b<tr><td>c</table>',
            '<table><caption>Omens</caption><tbody><tr><td rowspan="2">a</td><td>b</td></tr><tr><td>c</td>',
        ),
        ("Roll.[^1]\n\n[^1]: Twice.", '<a href="#about-fn1">[1]</a></sup></p>'),
        ("Roll.[^1]\n\n[^1]: Twice.", '<li><p>Twice. <a href="#about-fnref1">'),
        ("> [!NOTE]\n> Roll.", "<div> <p>Note</p> <p>Roll.</p> </div>"),
        ("<details>\n<summary>More</summary>\n\n*Roll.*\n\n</details>",
         "<summary>More</summary><p><em>Roll.</em></p> </details>"),
        ("Text.\n\n    a  *b*\n    c", "<pre>a *b* c </pre>"),
        ('=== "Melee"\n\n    *Roll.*', "<p>Melee</p> <p><em>Roll.</em></p> </div>"),
        ("## Fights {#war}\n\n[go](#war)", '<h3>Fights</h3> <p><a href="#about-war">go</a>'),
        ('<a name="War"></a>Here. [go](#War)', '<a href="#about-war">go</a>'),
        ("Write <your name> <?here?>.", "Write &lt;your name&gt; &lt;?here?&gt;."),
        ('</div></section><div class="finding" id="answer">Fine', "<div>Fine"),
    ],
)  # fmt: skip
def test_markdown_is_shown_as_github_and_mkdocs_show_it(tmp_path, text, html):
    page = get(written(tmp_path, {"game.md": f"{text}\n\n{RULES}"}), "/-/rules/GAME")
    bare = re.sub(r'<span id="[^"]*"></span>| (id|rel|tabindex|class)="(?!finding)[^"]*"', "", page.html)
    assert html in " ".join(bare.split())
    assert len(ids(page)) == len(set(ids(page)))
    assert {link[1:] for link in links(page) if link.startswith("#")} <= set(ids(page))


def test_a_finding_among_merged_cells_does_not_shift_them(tmp_path):
    merged = HTML_TABLE.replace("<td><b>", '<td rowspan="2"><b>').replace("<td>Rain</td>", "")
    page = rules_of(tmp_path, {"game.md": f"{merged}\n{RULES}"})
    assert re.search(r"1-3 Crows 5-6 error gap", words(prose(page)))


def test_a_reading_that_lifts_a_refusal_is_shown_and_a_quantity_that_no_result_gives_is_not_promised(
    tmp_path,
):
    rules = """\
ruling high = barred | allowed "A ritual above the cap"
rule pages -> 0..9: d6 - 2
question ritual "Ritual?":
    require high is allowed because "it is above the cap"
    show works = d4 > 1 "Works"
question write "Write?":
    show done = pages > 1
"""
    source = written(tmp_path, {"game.md": f"```odds\n{rules}```\n"})
    page = get(source, "/-/rules/game", checked=check(source, "game"))
    (link,) = re.findall(r'href="(/ritual[^"#]*)#other-readings">Ask the question that shows it', page.html)
    said = part(get(source, link.replace("&amp;", "&")), r'id="other-readings">(.*?)</article>')
    assert "A ritual above the cap: allowed" in said and "75%" in said
    assert "Ask “Write?”, in which this can happen" in page.html


def test_no_fault_is_claimed_while_a_table_was_skipped(tmp_path):
    sound = "```odds\nquestion hit:\n    show hit = d6 > 3\n```\n"
    assert "found no fault" in rules_of(tmp_path, {"game.md": sound}).html
    page = rules_of(tmp_path, {"game.md": f"{GAPPY.replace('5-6', 'some')}\n{sound}"})
    assert "found no fault" not in page.html and "skipped" in part(page, r"<summary>(.*?)</summary>")
