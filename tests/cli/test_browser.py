"""The page in real Chromium."""

import shutil

import pytest
from served import GAME, MARKUP, serving

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
expect = playwright.expect

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the browser tests need Chromium, and none is on PATH")

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    book = tmp_path_factory.mktemp("browser") / "game.md"
    book.write_text(GAME, encoding="utf-8")
    with serving("--book", book) as server:
        yield server.url


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser, url):
    """Fails its test on a script's error, a dialog, a breach of the policy or a request to anywhere else."""
    page, faults = browser.new_page(base_url=url), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda sent: sent.url.startswith((url, "data:")) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


def figure(page):
    return page.locator("#answer .figure").first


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


def test_a_bad_value_gets_its_message_by_the_field(page):
    page.goto("/throw")
    skill = page.get_by_role("textbox", name="Skill")
    problem = page.locator(".field", has=skill).locator(".problem")
    skill.fill("99")
    expect(problem).to_contain_text("must be a whole number in 1..20, not 99")
    expect(skill).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#answer .figure")).to_have_count(0)
    skill.fill("4..6")
    expect(page.locator("tr.best")).to_contain_text("30%")
    expect(problem).to_be_empty()
    expect(skill).to_have_attribute("aria-invalid", "false")


def test_markup_in_a_rulebook_stays_text(page):
    for address in "/", "/throw?readings=yes", "/-/rules/game":
        page.goto(address)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main script, a[href^=javascript]")).to_have_count(0)
    expect(page.locator("#findings summary")).to_contain_text("in 1 file")


def test_the_dice_box_works_by_keyboard_alone(page):
    page.goto("/")
    for _ in range(6):  # past the skip link, three links and the theme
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


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 480})
    for address in "/", "/close_in", "/throw?skill=1..3&darts=all", "/roll?dice=3d6!", "/throw":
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
