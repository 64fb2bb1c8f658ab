"""An author's own site in Chromium. The engine is slow to start at first, so these share one visitor, in order."""

import pytest
from browsers import PHONE, chromium, expect, figure, hosted, settle, until, watched
from served import GAME, GRIND, MARKUP
from support import markdown, run_odds

pytestmark = pytest.mark.published


@pytest.fixture(scope="module")
def publish(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")

    def publish(text):
        (folder / "Darts.md").write_text(text + markdown(GRIND), encoding="utf-8")
        ran = run_odds(
            "--book", folder / "Darts.md", "publish", folder / "host" / "my game", "--limit", f"work={10**15}"
        )
        assert ran.status == 0, ran.err

    publish(GAME)
    publish.folder = folder / "host"
    return publish


@pytest.fixture(scope="module")
def host(publish):
    with hosted(publish.folder) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def page(browser, host):
    with watched(browser, f"{host.url}/my%20game/") as page:
        yield page


def test_typing_is_kept_while_the_engine_loads_and_no_default_answer_stands_in(page):
    page.goto("throw/?utm_source=x")
    expect(figure(page)).to_have_text("25%")
    page.wait_for_selector("html[data-started][data-engine=loading]")
    page.get_by_role("textbox", name="Skill").fill("12")
    assert not figure(page).count() and not page.locator("#summary").is_visible()
    assert page.inner_text("#status").strip()
    expect(figure(page)).to_have_text("60%")
    expect(page.get_by_role("textbox", name="Skill")).to_have_value("12")
    page.wait_for_selector("html[data-offline]")
    page.goto("throw?skill=13&darts=2", wait_until="domcontentloaded")
    assert figure(page).all_inner_texts() in ([], ["55%"])
    expect(figure(page)).to_have_text("55%")


def test_long_work_shows_its_rows_and_can_be_stopped(page):
    page.get_by_role("link", name="Questions").click()
    page.get_by_role("link", name="Far too much work").click()
    rounds = page.get_by_role("textbox", name="Rounds")
    rounds.fill("2,300,100000")
    expect(page.locator(".sweep tbody tr")).to_have_count(2)
    expect(page.locator("#status")).to_contain_text("Working: ")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#answer")).to_contain_text("Not finished. Stopped.")
    rounds.fill("2")
    expect(figure(page)).to_have_text("94")
    for _ in range(3):
        page.go_back()
    expect(figure(page)).to_have_text("55%")


def test_a_sheet_fills_in_the_questions_and_is_sent_nowhere(page):
    sent = []
    page.on("request", lambda request: sent.append(f"{request.url} {request.post_data}"))
    page.get_by_role("link", name="Character").click()
    page.get_by_role("textbox", name="Skill").fill("17")
    expect(page.locator("main")).to_contain_text("Skill 17")
    page.get_by_role("link", name="Will I hit?").click()
    expect(figure(page)).to_have_text("85%")
    page.get_by_role("link", name="your character sheet").click()
    page.get_by_role("button", name="Save the file").click()
    page.get_by_role("button", name="Forget it").click()
    expect(page.locator("#answer")).to_contain_text("no sheet yet")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("textbox", name="Skill")).to_have_value("17")
    page.get_by_role("button", name="Forget it").click()
    assert sent and not any("skill" in one for one in sent)


def test_publishing_again_replaces_what_is_cached(page, publish, host):
    page.goto("throw/?skill=4")
    expect(figure(page)).to_have_text("20%")
    before = page.evaluate("caches.keys()")
    publish(GAME.replace("d20 + wind", "d10 + wind"))
    page.get_by_role("link", name="Rules", exact=True).click()
    expect(page.locator(".prose")).to_contain_text("d10 + wind")
    page.wait_for_selector("html[data-offline]")
    host.stop()
    page.goto("throw/?skill=4")
    expect(figure(page)).to_have_text("40%")
    after = page.evaluate("caches.keys()")
    assert len(after) == len(before) == 2 and set(after) != set(before)


def box_of(page):
    return page.locator("[data-kind=coloured]").get_by_role("textbox", name="The rulebook")


def draft_of(page):
    return page.evaluate("odds.read('draft')")


def test_the_workbench_works_offline_and_its_text_stays_text(page):
    page.get_by_role("link", name="Workbench").click()
    expect(page.locator("#answer")).to_contain_text("Open in the end")
    box, draft = box_of(page), GAME.replace("| 3    | Bull |\n", "")
    box.fill(draft.replace("+ wind", "+ wnid"))
    expect(page.locator(".fault")).to_contain_text("did you mean wind")
    page.locator(".fault a").click()
    expect(page.locator(".cm-lintRange-error")).to_have_text("wnid")
    expect(page.locator(".cm-panel")).to_contain_text("did you mean")
    box.fill(draft)
    page.get_by_role("textbox", name="Skill").fill("9")
    expect(figure(page)).to_have_text("45%")
    page.reload()
    expect(figure(page)).to_have_text("45%")
    expect(box).to_contain_text("well.")
    page.get_by_role("link", name="Verify").click()
    expect(page.locator("#findings")).to_contain_text("no row covers 3")
    expect(page.locator(".cm-lint-marker-error").first).to_be_attached()
    expect(page.locator(".prose")).to_contain_text(MARKUP)
    expect(page.locator("main img:not(.cm-widgetBuffer), main script, a[href^=javascript]")).to_have_count(0)
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save the file").click()
    assert saving.value.path().read_text(encoding="utf-8") == draft


def test_a_recipe_is_one_tap_away_and_the_draft_that_it_replaced_can_be_had_back(page):
    before = draft_of(page)
    page.get_by_label("Start from").select_option("Success pool")
    expect(figure(page)).to_have_text("≈70.37%")
    page.get_by_label("Start from").select_option("Death saves")
    expect(figure(page)).to_have_text("≈59.51%")
    page.reload()
    page.get_by_text("Earlier drafts").click()
    page.locator("#earlier").get_by_role("button", name="Darts").click()
    expect(figure(page)).to_have_text("25%")
    assert draft_of(page) == before
    page.get_by_role("link", name="The manual").click()
    page.get_by_role("link", name="Cookbook").click()
    expect(page.locator(".prose")).to_contain_text("Success pool")
    page.get_by_role("link", name="Workbench", exact=True).click()


def test_the_editor_completes_explains_and_follows_a_renamed_question(page):
    box_of(page).fill(
        markdown("rule bonus: 2d6\nquestion first: \n    show a = 1\nquestion hit:\n    show b = bonus > 9")
    )
    page.get_by_role("link", name="hit", exact=True).click()
    expect(figure(page)).to_have_text("≈16.67%")
    page.locator(".is-dice").hover()
    expect(page.locator(".cm-tooltip-hover")).to_contain_text("7 on average")
    page.locator(".cm-line", has_text="question hit").click()
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("_it")
    expect(page.locator("[aria-current]")).to_have_text("hit_it")
    for key in "ArrowDown", "End":
        page.keyboard.press(key)
    page.keyboard.type(" and 0 < bo")
    page.get_by_role("option", name="bonus").click()
    expect(page.locator(".cm-line", has_text="show b")).to_have_text("show b = bonus > 9 and 0 < bonus")
    page.keyboard.press("F12")
    until(page, "document.querySelector('#editor > div').shadowRoot.getSelection().toString() === 'bonus'")
    expect(figure(page)).to_have_text("≈16.67%")


def test_a_friend_on_a_phone_gets_the_authors_figure_and_keeps_their_own_draft(page, browser, publish):
    box_of(page).fill("<!-- Xyzzy -->\n" + GAME.replace("d20 + wind", "d8 + wind"))
    page.get_by_role("link", name="throw").click()
    page.get_by_role("textbox", name="Skill").fill("3")
    expect(figure(page)).to_have_text("37.5%")
    link = page.get_by_role("link", name="Link to this answer").evaluate("link => link.href")
    # This host serves no folder's index.
    site = publish.folder / "my game"
    with hosted(publish.folder, site / "404.html") as host, watched(browser, host.url, **PHONE) as friend:
        sent = []
        friend.on(
            "request", lambda request: sent.append(f"{request.url.partition('#')[0]} {request.post_data}")
        )
        friend.goto("/my%20game/no/such/page")
        friend.get_by_role("link", name="See all the questions").click()
        friend.get_by_role("link", name="Licences and sources").click()
        expect(friend.locator("main")).to_contain_text("GMP 6.3.0")
        friend.goto("/my%20game/-/rules/Darts/")
        expect(friend.locator(".prose")).to_contain_text("Zone")
        friend.evaluate("odds.write('draft', '# Mine'), odds.write('sheet', 'darts = 2')")

        friend.goto(link[link.index("/my%20game") :])
        expect(figure(friend)).to_have_text("37.5%")
        expect(friend.locator("#whose")).to_contain_text("came with this link")
        friend.get_by_label("Raise Skill").tap()
        expect(figure(friend)).to_have_text("50%")
        friend.get_by_role("link", name="close_in").tap()
        expect(friend.locator("#answer")).to_contain_text("The bull")
        friend.go_back()
        expect(figure(friend)).to_have_text("50%")
        shared = friend.url
        friend.goto(shared[:-9])
        expect(friend.locator("#answer")).to_contain_text("cut short")
        friend.goto(shared)
        expect(figure(friend)).to_have_text("50%")
        assert draft_of(friend) == "# Mine" and not any(link[-40:] in request for request in sent)

        friend.get_by_role("button", name="Edit a copy").tap()
        expect(box_of(friend)).to_contain_text("Darts")
        expect(figure(friend)).to_have_text("50%")
        assert "d8 + wind" in draft_of(friend) and "Xyzzy" not in draft_of(friend)
        assert friend.evaluate("document.documentElement.scrollWidth <= innerWidth")
        friend.get_by_role("button", name="Undo").tap()
        expect(box_of(friend)).to_have_text("# Mine")
        settle(friend)
