"""The bundled rulebooks' site, from a subfolder of a plain file server, beside the terminal."""

import re
import tomllib
from urllib.parse import urlencode

import pytest
from browsers import PHONE, chromium, expect, figure, firefox, hosted, settle, until, watched
from pages import get, words
from support import markdown, run_odds

import odds
from cli.page.books import Fixed

pytestmark = pytest.mark.published

SIZES = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
FIGURE = re.compile(r"\d[\d,./]*\d%?|\d%?")
UNTIL = """const until = async (selector) => {
    for (const end = Date.now() + 110000; !document.querySelector(selector); ) {
        if (Date.now() > end) throw new Error(`no ${selector}: ${document.body.innerText.slice(-600)}`);
        await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return document.querySelector(selector);
};"""
WAIT = f"async (selector) => {{ {UNTIL} await until(selector); }}"
# As a player would: from the contents to the question, and then a change to one field.
ASK = f"""async ([name, field, text]) => {{ {UNTIL}
    await until("html[data-started]");
    document.querySelector(".brand").click();
    (await until(`html:not(.stale) .questions a[href$="/${{name}}/index.html"]`)).click();
    const control = await until(`fieldset:enabled #field-${{field}}`);
    control.value = text;
    control.dispatchEvent(new Event("input", {{ bubbles: true }}));
    await until("html:not(.stale) #answer:not([aria-busy]):not(:has(.unfinished))");
}}"""
READ = """async () => ({
    html: document.getElementById("answer").innerHTML,
    shown: [...document.querySelectorAll("#answer [id^=result-] > p:first-of-type")]
        .filter((line) => line.checkVisibility({ visibilityProperty: true })).map((line) => line.textContent),
    fits: document.documentElement.scrollWidth <= innerWidth,
    query: location.search,
})"""


@pytest.fixture(scope="module")
def host_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    ran = run_odds("publish", folder / "games" / "odds")
    assert ran.status == 0, ran.err
    return folder


@pytest.fixture(scope="module")
def cases():
    """For each question, an input that is not its default, with the terminal's figures and the page's words for it."""
    source, found = Fixed(odds.Limits(), tuple(odds.bundled())), {}
    for name, question in (pair for book in source.books() for pair in book.questions.items()):
        tries = (
            (one.name, str(one.default + step))
            for step in (-1, 1)
            for one in question.inputs.values()
            if isinstance(one.values, range) and one.default is not None and one.default + step in one.values
        )
        named = (
            (one.name, str(value))
            for one in question.inputs.values()
            for value in one.values or ()
            if value != one.default and one.kind == "options"
        )
        for field, text in (one for some in (tries, named) for one in some):
            ran = run_odds(name, f"--{field.replace('_', '-')}", text, "--odds.all")
            if ran.status == 0:
                html = get(source, f"/{name}?{urlencode({field: text})}").html
                answer = re.search(r'<section id="answer"[^>]*>(.*)</section>', html, re.DOTALL)[1]
                found[name] = field, text, set(FIGURE.findall(ran.out)), words(answer)
                break
        assert name in found
    return found


def ask_every_question_online_and_then_offline(page, host, cases):
    for online in True, False:
        page.goto(f"{host.url}/games/odds/" + ("" if online else "research?int=58"))
        for name, (field, text, terminal, native) in cases.items():
            page.evaluate(ASK, [name, field, text])
            for size in SIZES:
                page.set_viewport_size(size)
                read = page.evaluate(READ, None)
                figures = set(FIGURE.findall(" ".join(read["shown"])))
                assert read["shown"] and figures <= terminal, (name, online, size)
                assert words(read["html"]) == native, (name, online, size)
                assert read["fits"] and read["query"] == f"?{field}={text}", (name, online, size)
        page.evaluate(WAIT, "html[data-offline]")
        host.stop()


def test_every_question_has_the_terminals_figures_in_firefox(host_folder, cases, tmp_path):
    with hosted(host_folder) as host, firefox(tmp_path / "profile") as page:
        ask_every_question_online_and_then_offline(page, host, cases)


def test_default_answers_and_findings_show_without_scripts_and_say_what_they_are(host_folder):
    with (
        hosted(host_folder) as host,
        chromium() as browser,
        watched(browser, host.url, java_script_enabled=False) as page,
    ):
        page.goto("/games/odds/research?int=99")
        assert page.locator("#answer .figure").first.inner_text() in run_odds("research").out
        assert "the default inputs" in page.inner_text("main") and page.locator("#field-int").is_disabled()
        page.get_by_role("link", name="Rules", exact=True).click()
        assert page.locator(".prose .finding.error").first.is_visible()


@pytest.fixture(scope="class")
def phone(host_folder):
    with (
        hosted(host_folder) as host,
        chromium() as browser,
        watched(browser, f"{host.url}/games/odds/", **PHONE) as page,
    ):
        page.host = host
        yield page


# The cells that can be read, row by row, and whether any of those is partly out of view.
CELLS = """(frame) => {
    const { right } = frame.getBoundingClientRect();
    const rows = [...frame.querySelectorAll("tbody tr:not(.notes)")].map((row) => {
        const left = row.cells[0].getBoundingClientRect().right;
        const isLabel = (cell) => !cell.cellIndex;
        const inView = (box) => box.right > left + 1 && box.left < right - 1;
        const isCut = (box) => box.right > right + 4 || box.left < left - 4;
        return [...row.cells].map((cell) => [cell, cell.getBoundingClientRect()])
            .filter(([cell, box]) => !cell.matches(".cut") && (isLabel(cell) || inView(box)))
            .map(([cell, box]) => ({ text: cell.textContent.trim(), cut: !isLabel(cell) && isCut(box) }));
    });
    return { rows: rows.map((row) => row.map(({ text }) => text)), cut: rows.flat().some(({ cut }) => cut) };
}"""


RACE = """
process race:
    state mine = 0
    state yours = 0
    each turn:
        mine = mine + d6
        yours = yours + d6
    until mine >= 150 or yours >= 150
question wins:
    game = race
    show won = ever game.mine >= 150
"""


STORED = """async () => {
    const stores = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
    const responses = (await Promise.all(stores.map((store) => store.matchAll()))).flat();
    return Promise.all(responses.map(async (response) => (await response.blob()).size));
}"""
"""The size of each file that the site keeps. The browser's own estimate varies from run to run."""


class TestInChromium:
    """One visitor on a phone, in order, since the engine is slow to start at first."""

    def test_a_character_is_filled_in_before_the_engine_has_loaded_and_saved_as_toml(self, phone):
        phone.goto("-/character/")
        phone.get_by_text("Mages In Black").tap()
        phone.get_by_role("textbox", name="Int", exact=True).fill("60")
        phone.get_by_label("Add an Art").select_option("Flesh")
        phone.get_by_role("textbox", name="Flesh").fill("2")
        phone.get_by_label("Raise Flesh").tap()
        phone.get_by_label("Add an Art").select_option("Mind")
        phone.get_by_label("Remove Mind").tap()
        with phone.expect_download() as saving:
            phone.get_by_role("button", name="Save the file").tap()
        saved = saving.value.path()
        assert tomllib.loads(saved.read_text()) == {"character": {"int": 60}, "arts": {"flesh": 3}}
        phone.get_by_role("link", name="Should I commit these crystals?").tap()
        settle(phone)
        assert figure(phone).inner_text() in run_odds("research", "--character", saved, "--only", "gain").out
        expect(phone.locator("#field-art")).to_have_value("3")
        phone.get_by_role("link", name="your character sheet").tap()
        phone.get_by_role("button", name="Forget it").tap()

    def test_what_would_help_a_playing_and_an_estimate(self, phone):
        phone.goto("research/?crystals=2")
        settle(phone)
        phone.get_by_role("link", name="What would help?").first.tap()
        expect(phone.locator(".levers tr", has_text="Int").last).to_contain_text("+1.3")
        phone.get_by_role("link", name="Int 74").tap()
        expect(figure(phone)).to_have_text("50.8%")
        phone.get_by_role("link", name="Play it once").tap()
        expect(phone.locator(".story")).to_be_in_viewport()
        phone.go_back()
        phone.get_by_role("link", name="Estimate from many playings").tap()
        expect(phone.locator("#answer")).to_contain_text("95% interval")
        assert "--" not in phone.inner_text("main")

    def test_a_wide_table_keeps_its_labels_and_cuts_no_number(self, phone):
        phone.goto("research/?crystals=1..12")
        settle(phone)
        frame = phone.locator(".overflowing")
        assert {"23.64%", "13%"} <= set(frame.evaluate(CELLS)["rows"][0])
        for left in 0, 70, 155, 999:
            frame.evaluate("(frame, left) => frame.scrollTo(left, 0)", left)
            until(phone, f"!({CELLS})(document.querySelector('.overflowing')).cut")
            assert [row[0][-2:].strip() for row in frame.evaluate(CELLS)["rows"]] == list(
                map(str, range(1, 13))
            )
        phone.goto("roll/?dice=3d6&dice=4d6kh3&target=12,5")
        expect(phone.locator("#target-problem")).to_contain_text("12,5")
        expect(phone.locator(".together table")).to_have_count(3)
        expect(phone.locator(".overflowing")).to_have_count(0)

    def test_back_returns_to_the_finding_or_the_link_that_was_followed(self, phone):
        phone.goto("-/rules/mages-in-black/")
        settle(phone)
        phone.wait_for_selector("html[data-engine=ready]")
        phone.locator("#sections a").nth(2).tap()
        for link in phone.locator(".finding .offers a").last, phone.locator(".chapter a[href*='#']").last:
            link.scroll_into_view_if_needed()
            top, before = link.bounding_box()["y"], phone.url
            link.tap()
            phone.wait_for_url(lambda url, before=before: url != before)
            settle(phone)
            phone.go_back()
            expect(link).to_be_in_viewport()
            assert abs(link.bounding_box()["y"] - top) < 3

    def test_the_link_that_switches_a_reading_shows_the_figure_that_changed(self, phone):
        phone.goto("corruption/?stage=3")
        settle(phone)
        way = phone.locator(".ways a[href*='set.']:visible").last
        changed = way.get_attribute("href").partition("#")[2]
        way.tap()
        expect(phone.locator(f"#{changed} .figure")).not_to_have_text("never")
        expect(phone.locator(f"#{changed} .figure")).to_be_in_viewport()

    def test_every_question_has_the_terminals_figures(self, phone, cases):
        ask_every_question_online_and_then_offline(phone, phone.host, cases)

    def test_a_large_game_loads_numpy_when_it_needs_it_and_has_the_terminals_figure(self, phone, tmp_path):
        def has_numpy():
            return phone.workers[0].evaluate("""python.runPython("'numpy' in __import__('sys').modules")""")

        phone.goto("-/workbench/")
        phone.wait_for_selector("html[data-offline]")
        phone.reload()
        phone.wait_for_selector("html[data-engine=ready]")
        assert sum(phone.evaluate(STORED)) < 200e6 and not has_numpy()
        (tmp_path / "race.md").write_text(markdown(RACE))
        phone.locator("[type=file]").set_input_files(tmp_path / "race.md")
        expect(phone.locator("#result-won")).to_be_visible()
        assert (
            has_numpy() and figure(phone).inner_text() in run_odds("--book", tmp_path / "race.md", "wins").out
        )
