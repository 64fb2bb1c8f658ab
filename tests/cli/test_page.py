"""The pages as HTML, rendered in this process."""

import re
from urllib.parse import urlencode

import pytest
from pages import address_of, elements, get, ids, links, part, value_of, words, written
from served import GAME, GRIND, MARKUP
from support import markdown

import odds
from cli.page.books import Fixed, OnDisk

BUNDLED = OnDisk(None, odds.Limits())


@pytest.fixture
def game(tmp_path):
    return written(tmp_path, {"game.md": GAME})


def test_the_contents_lead_to_every_question_and_each_has_an_answer():
    questions = [f"/{name}" for book in odds.bundled() for name in odds.load(book).questions]
    assert set(questions) <= set(links(get(BUNDLED, "/")))
    for address in questions:
        page = get(BUNDLED, address)
        assert page.status == 200 and 'class="card' in page.html, address
        assert len(ids(page)) == len(set(ids(page))), address


def test_an_address_holds_its_answer():
    assert "Gain the level 30.6% (153/500)" in words(get(BUNDLED, "/research?int=58&art=2&crystals=3").html)


@pytest.mark.parametrize(
    ("query", "chance"),
    [
        ("skill=12", "60% (3/5)"),
        ("SKILL=+12+&darts=", "60% (3/5)"),
        ("skill=12&set.skill_ties=miss", "55% (11/20)"),
        ("skill=12&set.skill-ties=miss&set.wind=2", "45% (9/20)"),
    ],
)
def test_inputs_and_readings_come_from_the_address_and_go_back_into_its_link(game, query, chance):
    page = get(game, f"/throw?{query}")
    assert part(page, r'id="summary"[^>]*>(.*?)</p>').endswith(chance)
    assert get(game, address_of(page)).html == page.html


def test_names_may_have_accents_and_spaces(tmp_path):
    rules = """```odds
setting reach: 1..6 = 2 "Reach allowed"
rule allowed(): reach
question über "Über?":
    input größe: 1..6 = 1
    show both = 10 * größe + allowed()
```"""
    source = written(tmp_path, {"a b.md": rules})
    assert {"/%C3%BCber", "/-/rules/a%20b"} <= set(links(get(source, "/")))
    assert "Both 34" in words(get(source, "/%C3%BCber?gr%C3%B6%C3%9Fe=3&set.reach=4").html)


@pytest.mark.parametrize(
    ("query", "key", "message"),
    [
        ("skill=21", "skill", "in 1..20, not 21"),
        ("skill=9..2", "skill", "is empty"),
        ("darts=two", "darts", "in 1..5, not two"),
        ("set.wind=9", "set.wind", "in 0..5"),
        ("skill=1..2&darts=1..2&set.wind=0..1", "set.wind", "two ranges"),
        ("set.skill_ties=maybe", "set.skill_ties", "hit | miss"),
        ("only=scor", "only", "did you mean score"),
    ],
)
def test_a_bad_value_gets_its_message_by_its_field(game, query, key, message):
    page = get(game, f"/throw?{query}")
    assert page.status == 400
    assert message in part(page, rf'id="problem-{key}"[^>]*>(.*?)</p>')
    assert f'role="status"><a href="#field-{key}"' in page.html and f"field-{key}" in ids(page)


@pytest.mark.parametrize(
    ("address", "status", "message"),
    [
        ("/thorw", 404, "did you mean throw"),
        ("/throw?skil=3", 400, "did you mean skill"),
        ("/throw?wind=3", 400, "did you mean set.wind"),
        ("/throw?darts=5", 422, "a hand holds four darts"),
        ("/roll?dice=2d", 400, "have no sides"),
        ("/roll?dice=999999999d999999999", 400, "limit"),
    ],
)
def test_what_has_no_answer_says_why(game, address, status, message):
    page = get(game, address)
    assert page.status == status
    assert message in words(page.html)


def test_a_sweep_marks_its_best_row_and_links_to_each(game):
    page = get(game, "/throw?skill=10&darts=5,3,1,2")
    assert part(page, r'<tr class="best">(.*?)</tr>') == "best 1 50% 4.5"
    assert "5 forbidden: a hand holds four darts 3 30% 6.5" in words(page.html)
    assert "/throw?skill=10&darts=3" in links(page)


def test_a_grid_marks_its_best_cell(game):
    page = get(game, "/throw?skill=4..8..4&darts=1..2")
    assert part(page, r"</thead>(.*?)</table>") == "4 20% 10% 8 40% best 30%"


@pytest.mark.parametrize("skill", [1, 10, 20])
def test_every_sweep_on_offer_can_be_answered_and_holds_the_present_value(game, skill):
    offers = [link for link in links(get(game, f"/throw?skill={skill}")) if ".." in link]
    assert len(offers) == 2
    for offer in offers:
        assert {f"/throw?skill={skill}", f"/throw?skill={skill}&darts=1"} & set(links(get(game, offer)))


def test_other_readings_and_the_rules_used(game):
    page = get(game, "/throw?skill=10&readings=yes&explain=yes")
    assert "50% → 45%" in words(page.html) and "skill_ties=" not in words(page.html)
    assert "/throw?skill=10&set.skill_ties=miss&readings=yes&explain=yes#result-hit" in links(page)
    assert "skill 10 → yes 50%" in words(page.html)
    cited = {link.partition("#")[2] for link in links(page) if link.startswith("/-/rules/game#")}
    assert len(cited) == 2 and cited <= set(ids(get(game, "/-/rules/game")))


def test_the_dice_box(game):
    assert "7 ≈16.67% 1/6 ≈58.33%" in words(get(game, "/roll?dice=2d6").html)
    assert "55% (11/20)" in words(get(game, "/roll?dice=d20%2B5>=15").html)


@pytest.mark.parametrize("dice", ["/r 2d6[fire]+3", "10d10>=7"])
def test_how_pasted_dice_were_read_is_said(game, dice):
    (note, *_), page = odds.roll(dice).notes, get(game, f"/roll?{urlencode({'dice': dice})}")
    assert note.replace("`", "").replace(" ", "") in words(page.html).replace(" ", "")


def test_any_one_target_of_a_roll_can_be_read(game):
    assert "57 1% 1/100 44% 57%" in words(get(game, "/roll?dice=d100").html)
    said = part(get(game, "/roll?dice=d1000&target=333"), r'id="hits">(.*?)</article>')
    assert "At least 333 66.8% (167/250) At most 333 33.3% (333/1000)" in said
    assert {get(game, f"/roll?dice=d6&target={text}").status for text in ("six", "12,5")} == {400}


def test_rolls_stand_side_by_side_and_each_has_its_own_message(game):
    page = get(game, "/roll?dice=d4&dice=2d2")
    assert re.search(
        r"Exactly d4 2d2 .* 3 25% 50% .* At least .* 3 50% 75% .* At most .* 3 75% 75%", words(page.html)
    )
    assert page.html.count('<path class="line series-2"') == 2
    page = get(game, "/roll?dice=d4&dice=&dice=2x")
    assert page.status == 400 and "not finished" in part(page, r'id="dice-3-problem">(.*?)</div>')


@pytest.mark.parametrize("added", ["fbclid=abc", "utm_source=x&utm_skill=y", "lang=en"])
def test_what_other_sites_add_to_an_address_is_passed_over(game, added):
    page = get(game, f"/throw?skill=12&{added}")
    assert page.status == 200 and "60% (3/5)" in words(page.html)
    assert address_of(page) == "/throw?skill=12"
    assert ("takes nothing named" in page.html) == (added == "lang=en")


def test_an_address_names_only_what_was_touched(game):
    assert address_of(get(game, "/throw")) == "/throw"
    assert address_of(get(game, "/throw?skill=5&darts=")) == "/throw?skill=5"
    assert get(game, "/throw?skill=5&darts=2&set.wind=0&only=&odds.form=yes").moved == "/throw?darts=2"


def test_a_thousand_is_said_to_be_one():
    page = get(BUNDLED, "/corruption?corruption=1,000&only=next_stage")
    assert (
        "read as the one number 1000" in words(page.html) and '<table class="figures sweep' not in page.html
    )


def test_a_sheet_fills_in_what_is_not_touched(game):
    sheet = "skill = 12\ndarts = 2\nskill_ties = 'miss'"
    page = get(game, "/throw?darts=1", sheet=sheet)
    assert (value_of(page, "skill"), value_of(page, "darts")) == ("12", "1")
    assert "55% (11/20)" in words(page.html) and address_of(page) == "/throw?darts=1"
    shared = "/throw?skill=12&darts=1&set.skill_ties=miss&odds.sheet=no"
    assert shared in links(page) and "55% (11/20)" in words(get(game, shared, sheet="skill = 1").html)
    assert "Skill 12, Darts 2, A roll equal to the skill: it misses" in words(
        get(game, "/-/character", sheet=sheet).html
    )


@pytest.mark.parametrize("address", ["/throw", "/-/character"])
def test_a_mistake_in_the_sheet_has_its_line_and_gives_no_figure(game, address):
    page = get(game, address, sheet="darts = 2\nskil = 3")
    assert "did you mean skill ? character.toml:2:1" in words(page.html) and 'class="figure"' not in page.html


def test_a_never_leads_to_its_rule_and_to_the_reading_that_changes_it(game):
    page = get(game, "/throw?skill=1&set.skill_ties=miss")
    card = re.search(r'id="result-hit".*?</article>', page.html, re.DOTALL)[0]
    assert (
        "Under another reading: 5% (1/20) A roll equal to the skill: " in words(card)
        and 'href="/throw?skill=1&amp;set.skill_ties=hit#result-hit"' in card
    )
    line = GAME.split("\n").index("rule hits(skill):") + 1
    assert re.search(r'href="/-/rules/game#line-1-(\d+)"', card)[1] >= str(line)
    assert "No single other reading" in get(game, "/throw?skill=1&darts=3").html


def test_a_plan_is_looked_up_by_situation_and_listed_on_request():
    book = odds.load("mages-in-black")
    (name, plan), *_ = [one for one in book.ask("plan", crystals=8).results.items() if one[1].kind == "plan"]
    for advice in plan.rows[:: len(plan.rows) // 3]:
        at = "".join(f"&at.{state}={value}" for state, value in advice.situation.items())
        page = get(BUNDLED, f"/plan?crystals=8{at}")
        assert part(page, r'class="move".*?<strong>.*?</strong>(.*?)</p>') == advice.text
    assert (
        "figures plan" not in page.html
        and "figures plan" in get(BUNDLED, f"/plan?crystals=8&only={name}").html
    )


def test_a_plan_gives_the_chance_from_where_you_stand():
    moves = r'class="move".*?>(.*?)</div>'
    late = get(BUNDLED, "/plan?to=6&crystals=40&at.level=5&at.stock=1")
    assert "Chance from there: 1.44%" in part(late, moves)
    assert "the goal is lost" in part(get(BUNDLED, "/plan?at.stock=1"), moves)


def test_a_sweep_shows_its_rows_as_they_come(game, monkeypatch):
    monkeypatch.setattr("cli.page.visit._PATIENCE", -3600)
    frames = []
    get(game, "/throw?skill=1..3&darts=1,2", frames.append)
    assert ("progress", "row 6 of 6") in frames
    partial = [text for kind, text in frames if kind == "partial"]
    assert [text.count('<td class="shade') for text in partial] == [2, 4]
    assert not any('class="tag">best' in text for text in partial)


def test_quick_rows_do_not_wait_for_an_endless_one():
    source = Fixed.draft(markdown(GRIND), odds.Limits(work=10**15))
    page = get(source, "/heavy?rounds=2,100000", hurried=True)
    assert "data-unfinished" in page.html and "94" in part(page, r'id="answer"(.*?)</section>')


def test_the_workbench_is_the_site_of_a_draft(game):
    draft = GAME.replace("d20 + wind", "d10 + wind")
    assert "/-/workbench?odds.page=throw" in links(get(game, "/-/workbench", draft=draft))
    page = get(game, "/-/workbench?odds.page=throw&skill=3", draft=draft, sheet="nonsense")
    assert "30% (3/10)" in words(page.html) and address_of(page) == "/-/workbench?odds.page=throw&skill=3"
    line = draft[: draft.index("d10")].count("\n") + 1
    assert f'data-line="{line}"' in get(game, "/-/workbench", draft=draft.replace("+ wind", "+ wnid")).html


def test_a_state_with_a_short_range_is_drawn_with_its_names_from_a_table(game):
    page = get(game, "/close_in")
    assert part(page, r'class="unreached">(.*?)</g>') == "4 · Wall out of reach"
    described = next(one["aria-label"] for _, one in elements(page) if one.get("class") == "diagram")
    assert described == (  # a hit is 1 in 4: each zone 2 costs four turns at the rim, and four are needed
        "1 · Rim (now): 16 turns, then 2. 2 · Ring: 4 turns, then 1 (75%), 3 (25%). "
        "3 · Bull: the end. 4 · Wall: out of reach."
    )
    assert page.html.count('class="arrow"') == 3


def test_a_diagram_that_is_too_much_work_says_so_and_the_answer_stays(game, monkeypatch):
    monkeypatch.setattr("cli.page.form._WORK_FOR_EXTRAS", 1)
    said = words(get(game, "/close_in").html)
    assert "20 turns on average" in said and "too many situations to draw" in said


def test_the_corruption_diagram_follows_the_readings():
    def unreached(query):
        return re.findall(
            r'class="unreached">.*?>\s*(\d) ·',
            get(BUNDLED, f"/corruption?{query}&only=next_stage").html,
            re.DOTALL,
        )

    assert unreached("stage=5") == ["1", "2", "3", "4", "7"]
    assert unreached("stage=5&set.aberration=gathers") == ["1", "2", "3", "4"]


def test_markup_stays_text_and_nothing_comes_from_elsewhere(game):
    addresses = ["/", "/throw?readings=yes&explain=yes", "/throw?darts=1..5", "/throw?darts=1..2&skill=1..2"]
    addresses += [
        f'/throw?skill=">{MARKUP}',
        "/throw?" + MARKUP.replace("=", "%3D"),
        f"/{MARKUP}",
        f'/roll?dice=">{MARKUP}',
    ]
    pages = [get(game, address) for address in addresses]
    pages += [get(game, "/-/rules/game"), get(game, "/-/workbench", draft=f"</textarea>\n\n{GAME}")]
    pages += [get(game, address, sheet=f"skill = '{MARKUP}'") for address in ("/throw", "/-/character")]
    for page in pages:
        assert "&lt;img src" in page.html
        for tag, attributes in elements(page):
            assert tag != "img" and not {"onerror", "style"} & attributes.keys()
            assert tag != "script" or attributes == {"src": "/-/static/page.js"}
        assert all(link.startswith(("/", "#")) for link in links(page))


def test_an_edit_shows_on_reload_and_so_does_its_error(game, tmp_path):
    assert "25% (1/4)" in words(get(game, "/throw").html)
    (tmp_path / "game.md").write_text(GAME.replace("d20 + wind", "d10 + wind"), encoding="utf-8")
    assert "50% (1/2)" in words(get(game, "/throw").html)
    (tmp_path / "game.md").write_text(GAME.replace("d20 + wind", "d20 + wnid"), encoding="utf-8")
    for page in get(game, "/throw"), get(game, "/"), get(game, "/-/rules/game"):
        assert page.status == 500
        assert re.search(r"did you mean wind .*game\.md:\d+:11", words(page.html))
    assert get(game, "/roll?dice=d6").status == 200
