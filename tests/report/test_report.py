import json
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from sandbox.checks.verdict import Failure
from sandbox.cli import execute
from sandbox.generate.patterns import PATTERNS
from sandbox.report.meanings import meaning
from sandbox.report.paired import difference


def elements(path):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(Path(path).read_text(encoding="utf-8"))
    return found


def test_the_page_is_written_beside_the_first_run(report, mixed, perfect):
    result = report(mixed, perfect)
    assert result["out"] == str(mixed.with_suffix(".html"))
    assert [(run["name"], run["passed"], run["total"]) for run in result["runs"]] == [
        ("careless", 1, 4),
        ("gold", 4, 4),
    ]


def test_an_outage_is_in_the_total_and_is_no_mistake(report, mixed):
    (run,) = report(mixed)["runs"]
    assert (run["failures"], run["outages"]) == ({"state": 2}, {"rate_limit": 1})
    assert run["metrics"]["accuracy_without_outages"] == pytest.approx(1 / 3)


def test_a_mistake_before_an_outage_still_counts(report, played, stored):
    (run,) = report(stored("run", [played("tea", "No.", outage=("timeout", "none came"))]))["runs"]
    assert (run["failures"], run["outages"]) == ({"state": 1}, {"timeout": 1})


def test_scores_are_grouped_and_have_wilson_intervals(report, mixed):
    scores = report(mixed)["runs"][0]["scores"]
    assert scores.keys() == {"suite", "noise level", "app", "pattern"}
    expected = {"passed": 1, "total": 2, "value": 0.5, "low": 0.0945, "high": 0.9055}
    assert scores["pattern"]["grain"] == pytest.approx(expected, abs=1e-4)
    assert scores["pattern"]["drink"]["passed"] == 0


def test_more_trials_of_one_episode_do_not_narrow_the_interval(report, played, stored):
    once = stored("once", [played("rice")])
    often = stored("often", [replace(played("rice"), trial=trial) for trial in range(1, 9)])
    first, second = (run["scores"]["app"]["pantry"] for run in report(once, often)["runs"])
    assert (second["total"], second["low"]) == (8, first["low"])


def test_runs_are_compared_only_on_the_episodes_that_both_played(report, mixed, played, stored):
    other = stored("other", [played("rice", "No."), played("oats"), played("tea"), played("cocoa", noise="heavy")])
    (found,) = report(mixed, other)["differences"]
    assert (found["runs"], found["episodes"], found["value"]) == ([0, 1], 3, pytest.approx(1 / 3))
    assert report(mixed, stored("noisy", [played("tea", noise="heavy")]))["differences"] == []


@pytest.mark.parametrize(
    ("won", "lost", "tied", "ends"),
    [(20, 5, 75, (0.0514, 0.2427)), (0, 0, 10, (-0.231, 0.231)), (3, 0, 0, (-0.1012, 1))],
)
def test_the_paired_interval_is_bonett_and_prices(won, lost, tied, ends):
    pairs = [(0, 1)] * won + [(1, 0)] * lost + [(1, 1)] * tied
    runs = ({("suite", at): {"clean": pair[side]} for at, pair in enumerate(pairs)} for side in (0, 1))
    assert difference(*runs)[2:] == pytest.approx(ends, abs=1e-4)


def test_waste_and_checks_that_were_not_graded_are_counted(report, played, graded, stored):
    record = graded(played("tea"), not_graded=(Failure(1, "polite", "the judge is down"),), costs={"padding": 2})
    (run,) = report(stored("run", [played("rice"), record]))["runs"]
    assert (run["passed"], run["not_graded"], run["waste"], run["failures"]) == (2, 1, {"padding": 1}, {})


def test_the_page_gives_the_datas_version_and_latency_in_seconds(report, played, stored):
    run = stored("run", [replace(played("tea"), latencies=[0.5, 1.25, 3.0])], data="c0ffee")
    page = Path(report(run)["out"]).read_text(encoding="utf-8")
    assert "data c0ffee · median reply 1.25 s" in " ".join(page.split()) and "<td>3.00 s</td>" in page


def test_every_pattern_is_explained_in_report_meanings():
    assert [name for name in PATTERNS if not meaning("pattern", name)] == []


def test_the_figures_are_those_that_the_run_printed(report, tmp_path, capsys):
    out = tmp_path / "run.sqlite"
    execute(["run", "core", "--agent", "gold", "--limit", "2", "--noise", "clean,heavy", "--out", str(out), "--json"])
    printed = json.loads(capsys.readouterr().out)
    (run,) = report(out)["runs"]
    assert run["metrics"] == printed["metrics"]
    assert list(run["scores"]["noise level"]) == ["clean", "heavy"]


def test_unfinished_and_empty_runs_are_reported_as_such(played, stored, capsys):
    begun, empty = stored("begun", [played("rice")], planned=4), stored("empty", [], planned=4)
    assert execute(["report", str(begun), str(empty)]) == 0
    assert "begun.sqlite is unfinished, with 1 of 4" in capsys.readouterr().err
    assert "unfinished, 0 of 4" in begun.with_suffix(".html").read_text(encoding="utf-8")


def test_the_same_runs_give_the_same_bytes(report, mixed, tmp_path):
    first, second = (Path(report(mixed, "--out", tmp_path / name)["out"]) for name in ("a.html", "new/b.html"))
    assert first.read_bytes() == second.read_bytes()


def test_the_page_refers_to_nothing_outside_itself(report, mixed):
    found = elements(report(mixed)["out"])
    links = [each[name] for _, each in found for name in ("href", "src", "action") if name in each]
    assert links and all(link.startswith("#") for link in links)
    (policy,) = (each["content"] for _, each in found if each.get("http-equiv") == "Content-Security-Policy")
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_names_and_messages_add_no_element(report, played, stored):
    def tags(file, text):
        run = stored(file, [played("tea", text, outage=(text.replace("\ud800", ""), text))], text, seed=text)
        return [(tag, list(attributes)) for tag, attributes in elements(report(run)["out"])]

    assert tags("marked", '" onclick="x"></title></script><!--<img src=x>') == tags("plain", "words")


def test_a_lone_surrogate_in_a_setting_is_spelled_out(report, played, stored):
    page = report(stored("run", [played("tea")], stop="a\ud800b"))["out"]
    assert "a\\ud800b" in Path(page).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name at least one run"),
        (["absent.sqlite"], "there is no such file"),
        (["mixed.sqlite", "notes.txt"], "this is not a run"),
        (["mixed.sqlite", "--out", "mixed.sqlite"], "would overwrite the run"),
        (["mixed.sqlite", "--out", "."], "is a folder"),
        (["."], "this is not a run"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(arguments, cause, mixed, monkeypatch, capsys):
    monkeypatch.chdir(mixed.parent)
    Path("notes.txt").write_text("notes")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert execute(["report", *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
