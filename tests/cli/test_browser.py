"""The served page in real Chromium."""

import pytest
from browsers import chromium, expect, figure, watched
from served import GAME, GRIND, MARKUP, serving
from support import markdown

LONG = "".join(f"\n## Part {n}\n\nSome words on part {n}. [Back](#part-1)\n" for n in range(40))
GAPPY = "\n| d6 | Omen | Weather | Sky | Mood |\n|--|--|--|--|--|\n| 1-3 | Crows overhead | Thunderstorms | Overcast | Apprehensive |\n| 5-6 | a | b | c | d |\n"  # noqa: E501
BOOK = GAME + markdown(GRIND) + LONG + GAPPY + LONG


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    book = tmp_path_factory.mktemp("browser") / "game.md"
    book.write_text(BOOK, encoding="utf-8")
    return book


@pytest.fixture(scope="module")
def url(browser, book):
    with serving("--book", book, "--limit", f"work={10**15}") as server:
        yield server.url


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, url):
    with watched(browser, url) as page:
        yield page


def test_the_answer_and_its_address_follow_the_inputs(page, url):
    page.goto("/throw")
    expect(figure(page)).to_have_text("25%")
    skill = page.get_by_role("textbox", name="Skill")
    skill.fill("12")
    expect(figure(page)).to_have_text("60%")
    expect(skill).to_be_focused()
    skill.press("ArrowUp")
    expect(figure(page)).to_have_text("65%")
    page.get_by_label("Raise Darts").click()
    expect(figure(page)).to_have_text("55%")
    page.get_by_text("Readings of the rules").click()
    page.get_by_role("radio", name="it misses").check()
    expect(figure(page)).to_have_text("50%")
    assert page.url == f"{url}/throw?skill=13&darts=2&set.skill_ties=miss"
    page.reload()
    expect(figure(page)).to_have_text("50%")
    for query, typed, chance in (
        ("?skill=13&darts=2", "13", "55%"),
        ("?skill=13", "13", "65%"),
        ("?skill=12", "12", "60%"),
        ("", "5", "25%"),
    ):
        page.go_back()
        expect(figure(page)).to_have_text(chance)
        expect(skill).to_have_value(typed)
        assert page.url == f"{url}/throw{query}"
    page.go_forward()
    expect(figure(page)).to_have_text("60%")
    expect(skill).to_have_value("12")


def test_typing_outlasts_a_slow_answer_which_can_be_stopped(page, url):
    page.goto("/heavy")
    rounds = page.get_by_role("textbox", name="Rounds")
    rounds.fill("100000")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#answer")).to_contain_text("Stopped.")
    page.goto("/heavy?rounds=2,500,500,500,500,500,500,500,100000")
    expect(page.locator(".sweep tbody tr").first).to_contain_text("94")
    rounds.fill("99999")
    rounds.fill("2")
    expect(figure(page)).to_have_text("94")
    expect(rounds).to_have_value("2")
    assert page.url == f"{url}/heavy?rounds=2"


def test_a_sheet_is_opened_kept_used_and_saved_as_it_came(page, tmp_path):
    sheet = b"\xef\xbb\xbf# Robin\r\nskill = 12\r\n"
    page.goto("/-/character")
    page.wait_for_selector("html[data-started]")
    page.locator("[type=file]").set_input_files(
        {"name": "robin.toml", "mimeType": "text/plain", "buffer": sheet}
    )
    page.get_by_role("link", name="Will I hit?").click()
    expect(figure(page)).to_have_text("60%")
    page.reload()
    expect(page.get_by_role("textbox", name="Skill")).to_have_value("12")
    page.get_by_role("link", name="your character sheet").click()
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save the file").click()
    assert (saving.value.suggested_filename, saving.value.path().read_bytes()) == ("robin.toml", sheet)


def test_without_codemirror_the_workbench_has_a_plain_box(page):
    page.route("**/codemirror-*", lambda route: route.abort())
    page.goto("/-/workbench")
    box = page.locator("[data-kind=plain]").get_by_role("textbox", name="The rulebook")
    box.fill(GAME.replace("+ wind", "+ wnid"))
    page.locator(".fault a").click()
    assert "wnid" in box.evaluate("box => box.value.slice(box.selectionStart, box.selectionEnd)")
    page.get_by_label("Start from").select_option("Death saves")
    expect(figure(page)).to_have_text("≈59.51%")
    page.get_by_role("button", name="Undo").click()
    expect(box).to_have_value(GAME.replace("+ wind", "+ wnid"))


def test_the_place_and_the_focus_outlast_an_edit_and_a_reload(page, book):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto("/-/rules/game#part-30")
    link = page.locator("p", has_text="part 30.").first.get_by_role("link")
    expect(link).to_be_in_viewport()
    expect(page.locator("#findings summary")).to_be_attached()
    link.focus()
    top = link.bounding_box()["y"]
    book.write_text(BOOK.replace("## Part 3\n", "## Part 3\n\n" + "More.\n\n" * 30, 1), encoding="utf-8")
    page.reload()
    expect(link).to_be_focused()
    assert abs(link.bounding_box()["y"] - top) < 3
    mark = page.locator("tr .finding").bounding_box()
    assert mark["x"] >= 0 and mark["x"] + mark["width"] <= 390


def test_a_check_says_when_the_server_has_gone_and_a_finding_is_reached_once_it_is_there(page):
    page.goto("/-/rules/game")
    finding = page.locator("tr .finding").get_attribute("id")
    early = page.request.get("/-/rules/game").text().replace('id="answer"', 'id="answer" data-unfinished')
    early = early.replace(finding, "not-yet").replace(
        "<details", '<p class="unfinished">Checking</p><details'
    )
    page.route(
        "**/rules/game?early",
        lambda route: (
            route.fulfill(body=early, content_type="text/html")
            if route.request.method == "GET"
            else route.abort()
        ),
    )
    page.goto(f"/-/rules/game?early#{finding}")
    expect(page.locator("#findings")).to_contain_text("The server cannot be reached")
    page.unroute("**/rules/game?early")
    expect(page.locator(f"#{finding}")).to_be_focused()
    expect(page.locator(f"#{finding}")).to_be_in_viewport()


def test_a_bad_value_gets_its_message_by_the_field(page):
    page.goto("/throw")
    skill = page.get_by_role("textbox", name="Skill")
    problem = page.locator(".field", has=skill).locator(".problem")
    skill.fill("99")
    expect(problem).to_contain_text("must be a whole number in 1..20, not 99")
    expect(skill).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#answer .figure")).to_have_count(0)
    expect(page.get_by_role("status")).to_contain_text("must be a whole number")
    skill.fill("4..6")
    expect(page.locator("tr.best")).to_contain_text("30%")
    expect(problem).to_be_empty()
    expect(skill).not_to_have_attribute("aria-invalid", "true")


def test_markup_in_a_rulebook_stays_text(page):
    for address in "/", "/throw?readings=yes", "/-/rules/game":
        page.goto(address)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main script, a[href^=javascript]")).to_have_count(0)
    expect(page.locator("#findings summary")).to_contain_text("in 1 file")


def test_the_dice_box_works_by_keyboard_alone(page):
    page.goto("/")
    for _ in range(9):  # past the skip link, six links and the theme
        page.keyboard.press("Tab")
    page.keyboard.type("2d6\n")
    expect(figure(page)).to_have_text("7")
    page.get_by_label("Any dice").fill("d20 > 15")
    expect(figure(page)).to_have_text("25%")


def test_it_works_without_javascript(browser, url):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{url}/throw")
        page.get_by_role("textbox", name="Skill").fill("12")
        page.get_by_role("button", name="Work it out").click()
        expect(figure(page)).to_have_text("60%")
        assert page.url == f"{url}/throw?skill=12"


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 480})
    for address in (
        "/",
        "/close_in",
        "/throw?skill=1..3&darts=all",
        "/roll?dice=3d6!&target=9",
        "/roll?dice=d6&dice=d8",
        "/-/workbench",
        "/throw",
    ):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, address
    expect(page.get_by_role("status")).to_be_in_viewport()


def test_the_theme_follows_the_system_until_it_is_switched(page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    page.goto("/")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Switch between").click()
    page.reload()
    assert not is_dark()
