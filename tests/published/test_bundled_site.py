"""The bundled rulebooks' site, from a subfolder of a plain file server, beside the terminal."""

import contextlib
import re
from urllib.parse import urlencode

import pytest
from browsers import chromium, firefox, hosted, watched
from pages import get, words
from support import run_odds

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


@contextlib.contextmanager
def opened(engine, url, folder):
    if engine == "firefox":
        with firefox(folder / "profile") as page:
            yield page
    else:
        with chromium() as browser, watched(browser, url) as page:
            yield page


@pytest.mark.parametrize("engine", ["chromium", "firefox"])
def test_every_question_has_the_terminals_figures_online_and_then_offline(
    engine, host_folder, cases, tmp_path
):
    with hosted(host_folder) as host, opened(engine, host.url, tmp_path) as page:
        for online in True, False:
            page.goto(f"{host.url}/games/odds/" + "research?int=58" * (not online))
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
