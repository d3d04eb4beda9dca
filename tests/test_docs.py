"""The docs' examples run. Each page gets an empty folder and is run from top to bottom.

A block that needs a server or a download names the test that runs it, or its like, on a stand-in.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# One process a page. A `sandbox` command that needs no shell runs inside it, which saves starting Python again.
RUNNER = """
import shlex, subprocess, sys, json, pathlib
from sandbox.cli import execute
sys.path.insert(0, "")
namespace = {"__name__": "__main__"}
for language, title, code in json.load(sys.stdin):
    lines = [line for line in code.replace("\\\\\\n", " ").splitlines() if line.strip()]
    if title:
        pathlib.Path(title).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(title).write_text(code, encoding="utf-8")
    elif language == "python":
        exec(compile(code, "example", "exec"), namespace)
    elif all(line.startswith("sandbox ") and not set("|<>$&;*") & set(line) for line in lines):
        for line in lines:
            assert execute(shlex.split(line, comments=True)[1:]) == 0, line
    else:
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True, stdin=subprocess.DEVNULL)
"""


def name(page):
    return str(page.relative_to(ROOT))


def examples(page):
    """Yield what can be run here. A block that needs more names the test that covers it."""
    for language, info, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        options = dict(re.findall(r'(\w+)="([^"]*)"', info))
        if "tested" in options:
            assert (ROOT / options["tested"]).is_file(), f"{name(page)} names no test: {options['tested']}"
        elif "title" in options or language in ("python", "sh"):
            yield language, options.get("title"), code


def marked(page):
    needs_framework = any("pydantic_ai" in code for _, _, code in examples(page))
    return pytest.param(page, marks=[pytest.mark.frameworks] if needs_framework else [])


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if list(examples(page))], ids=name)
def test_a_pages_examples_run(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    blocks = json.dumps(list(examples(page)))
    ran = subprocess.run(
        [sys.executable, "-c", RUNNER], input=blocks, cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`(?!\])", "", prose)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                f"{path}#{anchor}"
            )


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [name(page) for page in PAGES[1:] if f"({name(page)})" not in readme] == []
