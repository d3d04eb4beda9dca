"""A report on 10,000 rollouts: the time to write it, its size, and how fast Chromium loads and filters it."""

import json
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median

from playwright.sync_api import sync_playwright

import sandbox
from sandbox.perturb import NOISE_LEVELS
from sandbox.report.page import report_on
from sandbox.rollout import Rollout, Settings
from sandbox.runs.record import Header, Record, record_of
from sandbox.runs.store import writing

SIZE = 10_000
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
# From a change of one filter until the list and the episode are drawn.
CHANGE = """async ([name, value]) => {
    const field = document.getElementsByName(name)[0], start = performance.now();
    field.value = value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    do await new Promise(requestAnimationFrame); while (document.getElementById("list").ariaBusy === "true");
    await new Promise(setTimeout);
    return (performance.now() - start) / 1000;
}"""


def write_run(path: Path) -> None:
    """`core` at every noise level, by an agent that often stops early, repeated under new ids."""
    random, played = Random(0), []
    for level in NOISE_LEVELS:
        for episode in sandbox.load("core"):
            rollout = Rollout(episode, Settings(noise=level))
            while not rollout.done:
                rollout.step("Done." if random.random() < 0.1 else rollout.gold())
            played.append(record_of(rollout))
    with writing(path, Header("stops early", {}, SIZE)) as store:
        for start in range(0, SIZE, len(played)):
            store.add(renamed(record, at) for at, record in enumerate(played[: SIZE - start], start))


def renamed(record: Record, position: int) -> Record:
    verdict = replace(record.outcome.verdict, episode=f"e{position}")
    return replace(record, position=position, outcome=replace(record.outcome, verdict=verdict))


def in_chromium(path: Path) -> dict[str, float]:
    with sync_playwright() as driver:
        flags = [*FLAGS.split(), "--disable-sync"]
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.goto(path.as_uri())
        page.wait_for_selector("#episode h3")
        return {
            "load_seconds": page.evaluate("performance.now() / 1000"),
            "filter_seconds": median(page.evaluate(CHANGE, ["result", each]) for each in ("passed", "failed", "") * 3),
            "first_search_seconds": page.evaluate(CHANGE, ["q", "lunch"]),
            "search_seconds": median(page.evaluate(CHANGE, ["q", each]) for each in ("rain", "no-such-word", "tom")),
        }


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        run, page = Path(folder, "run.sqlite"), Path(folder, "run.html")
        write_run(run)
        start = time.process_time()
        page.write_text(report_on([run]).html, encoding="utf-8")
        written = {"write_cpu_seconds": time.process_time() - start, "page_megabytes": page.stat().st_size / 1e6}
        return {"run_megabytes": run.stat().st_size / 1e6, **written, **in_chromium(page)}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
