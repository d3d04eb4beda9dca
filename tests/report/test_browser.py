import shutil
from dataclasses import replace
from pathlib import Path

import pytest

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
    expect(page.locator(".turn[open] mark")).to_have_text(["grams: 50", "grams: 500"])
    expect(page.locator(".turn[open] .diff td")).to_have_text(["50", "500"])
    expect(page.locator(".turn:not([open]) > summary")).to_contain_text("Add 500 grams of salt.")


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"result": "outage"}, ["cocoa"]),
        ({"result": "runs disagree"}, ["oats", "tea"]),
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
    page.wait_for_url("**/*shown=1")
    page.reload()
    expect(page.locator("[name=q]")).to_have_value("jar salt")
    expect(page.locator("#episode h3")).to_have_text("tea")
    expect(page.locator(".tab[aria-pressed=true] .id")).to_have_text("gold")


def test_a_run_chosen_with_the_mouse_is_kept_over_a_reload(opened, expect, mixed, perfect):
    page = opened(mixed, perfect)
    page.locator("#list").get_by_text("tea").click()
    expect(page.locator("#episode h3")).to_have_text("tea")
    page.locator(".tab", has_text="gold").click()
    page.wait_for_url("**/*episode=2&shown=1")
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
