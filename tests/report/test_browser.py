import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from sandbox.checks.verdict import Failure

pytestmark = pytest.mark.browser
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the browser extra is not installed")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=[*FLAGS.split(), "--disable-sync"])


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def opened(browser, report):
    """Open the report on some runs. The test fails on any error, breach of the policy or further request."""
    pages, troubles = [], []

    def open_(*runs, **options):
        address = Path(report(*runs)["out"]).as_uri()
        page = browser.new_page(**options)
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: troubles.append(str(what)))
        page.on("request", lambda request: request.url.startswith(address) or troubles.append(request.url))
        page.goto(address)
        page.wait_for_selector("#list[aria-busy=false]", state="attached")
        return page

    yield open_
    for page in pages:
        page.close()
    assert troubles == []


def test_the_first_failure_is_shown_with_its_state_diff(opened, expect, mixed):
    page = opened(mixed)
    expect(page.locator("#episode h3")).to_have_text("oats")
    expect(page.locator(".turn[open] .pair mark")).to_have_text(["grams: 50", "grams: 500"])
    expect(page.locator(".turn[open] .diff td")).to_have_text(["50", "500"])
    expect(page.locator(".turn:not([open]) > summary")).to_contain_text("Add 500 grams of salt.")


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"result": "outage"}, ["cocoa"]),
        ({"result": "runs disagree"}, ["oats", "tea"]),
        ({"result": "B passed and A failed"}, ["oats", "tea"]),
        ({"result": "A passed and B failed"}, []),
        ({"result": "passed", "run": "A"}, ["rice"]),
        ({"mistake": "state", "by pattern": "drink"}, ["tea"]),
        ({"mistake": "state", "run": "B"}, []),
    ],
)
def test_filters_hold_together(opened, expect, mixed, perfect, filters, found):
    page = opened(mixed, perfect)
    for name, value in filters.items():
        page.select_option(f'[name="{name}"]', value)
    expect(page.locator("#list .id")).to_have_text(found)


def test_search_reads_messages_calls_and_outages(opened, expect, mixed):
    page = opened(mixed)
    for words, found in {"KETTLE on": "tea", '"oats"': "oats", "429": "cocoa"}.items():
        page.fill("[name=q]", words)
        expect(page.locator("#list .id")).to_have_text([found])


def test_a_name_in_a_plot_leads_to_its_episodes(opened, expect, mixed):
    page = opened(mixed)
    page.get_by_role("button", name="rate_limit").click()
    expect(page.locator("#list .id")).to_have_text(["cocoa"])
    expect(page.locator(".lost")).to_contain_text("429 from the endpoint")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#list .id")).to_have_count(4)


def test_the_keyboard_is_enough_and_a_reload_keeps_the_place(opened, expect, mixed, perfect):
    page = opened(mixed, perfect)
    page.keyboard.press("/")
    page.keyboard.type("jar salt")
    page.wait_for_url("**/*q=jar+salt*")
    for key, shown in [("Enter", "oats"), ("End", "cocoa"), ("Home", "rice"), ("ArrowDown", "oats"), ("j", "tea")]:
        page.keyboard.press(key)
        expect(page.locator("#episode h3")).to_have_text(shown)
    page.keyboard.press("r")
    page.wait_for_url("**/*shown=perfect.sqlite")
    page.reload()
    expect(page.locator("[name=q]")).to_have_value("jar salt")
    expect(page.locator("#episode h3")).to_have_text("tea")
    expect(page.locator(".tab[aria-pressed=true] .id")).to_have_text("gold")


def test_a_run_chosen_with_the_mouse_is_kept_over_a_reload(opened, expect, mixed, perfect):
    page = opened(mixed, perfect)
    page.locator("#list").get_by_text("tea").click()
    expect(page.locator("#episode h3")).to_have_text("tea")
    page.locator(".tab", has_text="gold").click()
    page.wait_for_url("**/*episode=tea&noise=clean&trial=1&shown=perfect.sqlite")
    page.reload()
    expect(page.locator(".tab[aria-pressed=true] .id")).to_have_text("gold")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("</script><script>alert(1)</script>", None),
        ("<!-- <script> {{ 7 * 7 }} &amp;", None),
        ('<img src="x" onerror="alert(1)"><b>bold</b>', None),
        ("a\ud800b\x00c\u202ed 😀 中文", "a\\ud800b\\u0000c\\u202ed 😀 中文"),
    ],
)
def test_text_stays_text(opened, expect, played, stored, text, shown):
    record = played("tea", "No.", outage=("server_error", text.replace("\ud800", "")))
    said = [(0, {"role": role, "content": text}) for role in ("user", "assistant", "tool")]
    page = opened(stored("run", [replace(record, transcript=said)]))
    expect(page.locator(".turn .message .words")).to_have_text([shown or text] * 2)
    assert page.locator("#episode :is(img, script), .words b").count() == 0


def test_a_models_markup_stays_text_in_calls_results_and_the_diff(opened, expect, played, stored):
    text = "</script><!--<img src=x>"
    call = {"name": "add_jar", "arguments": {"label": text, "grams": 2**53 + 1}}
    page = opened(stored("run", [played("tea", call, text)], name=text))
    for place in (".agent .argument", ".agent .result", ".agent .words", ".got", ".tab", "#runs b"):
        expect(page.locator(place).first).to_contain_text(text)
    expect(page.locator(".agent .argument").nth(1)).to_have_text("grams: 9007199254740993")


@pytest.mark.parametrize("width", [360, 1280])
def test_a_very_long_word_is_folded_and_widens_nothing(opened, expect, played, stored, perfect, width):
    text = "x" * 60_000 + "END"
    run = stored("run", [played("tea", text)], name="y" * 200)
    page = opened(run, perfect, viewport={"width": width, "height": 800})
    words = page.locator(".agent .words").first
    assert len(words.text_content()) < 1000
    for _ in range(2):
        words.get_by_role("button").click()
    expect(words).to_have_text(text)
    for part in ("html", "#episode"):
        assert page.locator(part).evaluate("part => part.scrollWidth <= part.clientWidth")


def test_the_colours_follow_the_system(opened, mixed):
    def red(scheme):
        colour = opened(mixed, color_scheme=scheme).evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0])

    assert red("dark") < 50 and red("light") > 200


def test_an_empty_run_opens(opened, expect, stored):
    expect(opened(stored("empty", [], planned=4)).locator("#episode")).to_have_text("No episodes yet.")


def test_ten_thousand_episodes_are_paged_and_searched(opened, expect, played, stored):
    plain, odd = played("rice"), played("tea", "A needle.")
    records = []
    for position, record in enumerate([*[plain] * 9_876, odd, *[plain] * 123]):
        verdict = replace(record.outcome.verdict, episode=f"e{position}")
        records.append(replace(record, position=position, outcome=replace(record.outcome, verdict=verdict)))
    page = opened(stored("large", records))
    expect(page.locator("#count")).to_have_text("9,801–9,900 of 10,000 in all")
    page.get_by_label("Next page").click()
    expect(page.locator("#episode h3")).to_have_text("e9900")
    page.fill("[name=q]", "needle")
    expect(page.locator("#list .id")).to_have_text(["e9876"])
    expect(page.locator(".agent .words").first).to_have_text("A needle.")


def test_a_link_opens_the_same_rollout_after_a_rebuild(opened, expect, report, played, stored, mixed):
    tries = [replace(played("tea", f"Try {trial}.", noise="heavy"), trial=trial) for trial in (1, 2)]
    run = stored("run", tries)
    page = opened(run)
    page.locator("#list").get_by_text("trial 2").click()
    page.wait_for_url("**/*trial=2*")
    report(mixed, run, "--out", run.with_suffix(".html"))
    page.reload()
    expect(page.locator(".agent .words").first).to_have_text("Try 2.")
    report(mixed, "--out", run.with_suffix(".html"))
    page.reload()
    expect(page.locator("#episode")).to_have_text("This report does not hold the episode tea, noise heavy, trial 2.")


@pytest.mark.parametrize("width", [360, 1280])
def test_the_headers_links_and_back_keep_the_place(opened, expect, mixed, perfect, width):
    page = opened(mixed, perfect, viewport={"width": width, "height": 500})
    page.select_option("[name=mistake]", "state")
    page.locator("#list").get_by_text("tea").click()
    expect(page.locator("#episode h3")).to_have_text("tea")
    page.locator(".turn > summary").last.click()
    page.get_by_role("link", name="Scores").click()
    expect(page.locator("#scores h2")).to_be_in_viewport()
    assert "mistake=state&episode=tea" in page.url
    page.get_by_role("button", name="rate_limit").click()
    expect(page.locator("#episode h3")).to_have_text("cocoa")
    page.go_back()
    expect(page.get_by_role("button", name="rate_limit")).to_be_in_viewport()
    expect(page.locator("#list .id")).to_have_text(["oats", "tea"])
    expect(page.locator("#episode h3")).to_have_text("tea")
    expect(page.locator(".turn[open]")).to_have_count(2)
    page.go_back()
    expect(page.locator("header")).to_be_in_viewport()
    expect(page.locator(".turn[open]")).to_have_count(2)


@pytest.mark.parametrize("width", [360, 1280])
def test_switching_runs_stays_at_the_same_turn(opened, expect, played, stored, width):
    looks = [{"name": "list_jars", "arguments": {}}] * 6
    runs = stored("long", [played("tea", *looks)], "long"), stored("short", [played("tea", "No.")], "short")
    page = opened(*runs, viewport={"width": width, "height": 520})
    second = page.locator(".turn").last
    second.locator("> summary").click()
    page.locator("#episode > div").evaluate("content => content.style.minHeight = '5000px'")
    second.evaluate("turn => turn.scrollIntoView()")
    top = second.bounding_box()["y"]
    for name in ("short", "long"):
        page.keyboard.press("r")
        expect(page.locator(".tab[aria-pressed=true] .id")).to_have_text(name)
        expect(second).to_have_attribute("open", "")
        assert second.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_search_opens_a_folded_match_and_finds_kinds_of_failure(opened, expect, played, graded, stored):
    long = played("tea", "hay\n" * 20_000 + "a (Needle) " + "hay " * 20_000)
    leaky = graded(played("rice"), failures=(Failure(1, "privacy", "gave out a number"),))
    page = opened(stored("run", [leaky, long]), viewport={"width": 1280, "height": 520})
    page.keyboard.press("/")
    page.keyboard.type("(needle)")
    expect(page.locator(".agent .words").first).to_contain_text("(Needle)")
    assert len(page.locator(".agent .words").first.text_content()) < 1000
    top = page.evaluate("[...CSS.highlights.get('found')][0].getBoundingClientRect().top")
    assert page.locator("#episode").bounding_box()["y"] < top < 500
    page.fill("[name=q]", "privacy")
    expect(page.locator("#list .id")).to_have_text(["rice"])


def test_under_noise_a_call_and_a_reason_show_both_names(opened, expect, played, graded, stored):
    records = (played(name, noise="heavy") for name in ("rice", "oats", "tea", "cocoa"))
    record = next(each for each in records if each.gold[0][0][0].name == "list_jars")
    page = opened(stored("run", [graded(record, failures=(Failure(1, "path", "Gold gets it from list_jars"),))]))
    expect(page.locator(".agent .call").first).to_contain_text("list_jars (really add_jar)")
    expect(page.locator(".offered")).to_have_text(["list_jars was offered as add_jar"])


def test_kinds_and_patterns_are_explained_where_they_appear(opened, expect, played, stored):
    record = played("tea", "No.")
    verdict = replace(record.outcome.verdict, labels={"pattern": ["mQsA"]})
    page = opened(stored("run", [replace(record, outcome=replace(record.outcome, verdict=verdict))]))
    for part in ("#scores", "#episode"):
        for words in ("one at a time", "different from what gold's calls leave"):
            expect(page.locator(part).get_by_text(words)).to_be_visible()


def test_on_a_phone_a_diff_has_the_full_width_and_shows_what_differs(opened, expect, played, graded, stored):
    expected, got = ({"text": f"{'word ' * 400}{fruit} {'word ' * 400}"} for fruit in ("APPLE", "MANGO"))
    record = graded(played("tea"), failures=(Failure(1, "state", "it differs", "notes n1", expected, got),))
    page = opened(stored("run", [record]), viewport={"width": 360, "height": 700})
    expect(page.locator(".diff mark")).to_have_text(["MANGO", "APPLE"])
    assert page.locator(".got").bounding_box()["width"] > 270 and len(page.locator(".got").text_content()) < 300
    assert page.locator("html").evaluate("part => part.scrollWidth <= part.clientWidth")


@pytest.mark.parametrize("text", ['"></option></select><img src=x>', "constructor", "a:b " + "c" * 300])
def test_any_text_in_a_check_or_its_waste_stays_text(opened, expect, played, graded, stored, text):
    failure = Failure(1, text, text, text, {text: text}, None)
    record = graded(played("tea"), failures=(failure,), not_graded=(failure,), costs={text: 2})
    page = opened(stored("run", [played("rice"), record]), viewport={"width": 360, "height": 700})
    for name, value in {"result": "not graded", "mistake": text, "waste": text}.items():
        page.get_by_role("button", name="Clear").click()
        page.select_option(f"[name={name}]", value)
        expect(page.locator("#list .id")).to_have_text(["tea"])
    expect(page.locator(".kind b")).to_have_text([text, f"Not graded: {text}", f"Waste: {text} × 2"])
    assert page.locator("img").count() == 0
    assert page.locator("html").evaluate("part => part.scrollWidth <= part.clientWidth")
