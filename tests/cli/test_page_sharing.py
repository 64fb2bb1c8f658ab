"""The workbench, and the links that carry its rules."""

import json
import random
import re
import zlib
from base64 import urlsafe_b64encode

import pytest
from pages import address_of, get, links, part, words
from served import GAME

import odds
from cli.page.books import Fixed
from cli.page.library import documents, starting_points

SITE = Fixed.draft(GAME, odds.Limits())
DRAFT = GAME.replace("d20 + wind", "d10 + wind")


def link_from(draft, query="odds.page=throw&skill=3"):
    page = get(SITE, f"/-/workbench?{query}", draft=draft)
    return next(link for link in links(page) if link.startswith("/-/shared")).split("#rules=")


def test_a_link_gives_its_own_figure_whatever_the_reader_keeps():
    address, packed = link_from(DRAFT)
    page = get(SITE, address, shared=packed, draft=GAME, sheet="darts = 2")
    assert "30% (3/10)" in words(page.html) and "came with this link" in page.html
    assert address_of(page) == "/-/shared?odds.page=throw&skill=3" and f"{address}#rules={packed}" in links(
        page
    )
    assert "<textarea" not in page.html


def test_a_link_leaves_comments_behind():
    address, packed = link_from(f"<!-- Xyzzy -->\n%% Xyzzy %%\n\n[//]: # (Xyzzy)\n\n{DRAFT}")
    page = get(SITE, address, shared=packed)
    assert "Aim" in page.html and "Xyzzy" not in page.html


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda packed: None, "holds no rules"),
        (lambda packed: packed[:-3], "cut short"),
        (lambda packed: packed[:40] + packed[41:], "cut short"),
        (lambda packed: "é", "cut short"),
        (lambda packed: urlsafe_b64encode(zlib.compress(b" " * 10**7)).decode(), "more than 500,000 bytes"),
    ],
)
def test_a_spoilt_link_says_so_and_gives_no_figure(spoil, message):
    address, packed = link_from(DRAFT)
    page = get(SITE, address, shared=spoil(packed), draft=GAME)
    assert message in page.html and 'class="figure"' not in page.html


def test_rules_too_long_for_a_link_are_offered_as_a_file():
    page = get(
        SITE, "/-/workbench", draft=f"{DRAFT}\n{random.Random(1).randbytes(30_000).hex()} <!-- Xyzzy -->"
    )
    assert "too long for a link" in page.html and 'data-act="send"' in page.html
    assert "#rules=" not in page.html and "Xyzzy" not in page.html


def test_the_open_question_is_followed_when_it_or_its_input_is_renamed():
    assert address_of(get(SITE, "/-/workbench", draft=DRAFT)) == "/-/workbench?odds.page=throw"
    renamed = DRAFT.replace("close_in", "advance").replace("skill", "skills")
    page = get(SITE, "/-/workbench?odds.page=close_in&skill=3", draft=renamed, position="1")
    assert page.status == 200 and address_of(page) == "/-/workbench?odds.page=advance"


def test_every_recipe_is_a_draft_with_a_question_and_the_manual_links_to_itself():
    recipes = starting_points()["Recipes"]
    assert len(recipes) > 20 and starting_points()["Whole games"]
    for title, text in recipes.items():
        assert Fixed.draft(text, odds.Limits()).books()[0].questions, title
    followed = [
        link.partition("#")[0] for link in links(get(SITE, "/-/manual/writing")) if "/manual/" in link
    ]
    assert followed and set(followed) <= documents().keys()
    assert get(SITE, "/-/manual/none").status == 404


def test_the_editor_service_answers_in_json():
    def asked(query, draft):
        return json.loads(get(SITE, f"/-/editor?{query}", draft=draft).html)

    draft = "```odds\nrule hit: 2d6 + bonsu\n```\n"
    marks = asked("want=marks", draft)
    assert [[2, 11, 3], "dice"] in marks["tokens"] and marks["diagnostics"][0][0] == [2, 17, 5]
    assert "7 on average" in asked("want=hover&line=2&column=12", draft)[2][0]
    assert asked("want=hover&line=99&column=x", draft) is None


def test_what_would_help_stands_beside_its_result():
    bundled = Fixed(odds.Limits(), ("mages-in-black",))
    offer = next(link for link in links(get(bundled, "/research?crystals=2")) if "odds.levers" in link)
    page = get(bundled, offer.partition("#")[0])
    card = part(page, r'id="result-gain"(.*?)</article>')
    assert re.search(r"Crystals 2 .* -0.8 3: 30.6% Int 58 .* \+1.3 59: 32.7%.* Nearest Int 74: 50.8%", card)
    assert "/research?int=74&crystals=2" in links(page)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("odds.levers=hit&odds.way=at_most&odds.goal=10%25&odds.seek=set.wind", "Nearest Wind 3: 10%"),
        ("odds.levers=score&odds.goal=6&odds.seek=darts", "Nearest Darts 3: 6.5"),
        ("odds.levers=hit&odds.goal=lots", "where a number should follow"),
        ("odds.play=7", "In this playing"),
        ("odds.estimate=yes", "95% interval"),
        ("odds.estimate=yes&skill=3,4", "Skill 4: Chance"),
    ],
)
def test_goals_playings_and_estimates(query, said):
    page = get(SITE, f"/throw?{query}")
    assert said in words(page.html) and get(SITE, address_of(page)).html == page.html


def test_work_past_a_budget_offers_an_estimate_and_names_no_flag():
    text = '```odds\nquestion many "Many?":\n    show top = d100 * d100 - d100 * d100 > 9000\n```'
    source = Fixed.draft(text, odds.Limits(outcomes=500))
    page = get(source, "/many")
    offer = next(link for link in links(page) if "odds.estimate" in link)
    estimated = get(source, offer.partition("#")[0])
    assert "limit" in page.html and "95% interval" in estimated.html
    assert not re.search(r"--\w", words(page.html + estimated.html))
