from pathlib import Path

from sandbox.cli import execute
from sandbox.hosting.plugins import entry_points

PAGE = Path(__file__).parents[2] / "docs" / "apps.md"
MARK = "<!-- The rest of this page is the output of: sandbox tools --format markdown -->\n\n"


def test_the_app_reference_is_current(capsys):
    built_in = [name for name, point in entry_points().items() if point.value.startswith("sandbox.apis.")]
    assert execute(["tools", *built_in, "--format", "markdown"]) == 0
    mend = "sed -i '/^<!-- The rest/q' docs/apps.md && (echo; sandbox tools --format markdown) >> docs/apps.md"
    assert PAGE.read_text(encoding="utf-8").partition(MARK)[2] == capsys.readouterr().out, f"Run: {mend}"


def test_a_description_stays_text(tmp_path, capsys):
    (tmp_path / "odd.py").write_text(
        'class Odd:\n def go(self, a=1):\n  "<b> | *x* `y*`"\nimport sandbox\nA = sandbox.host(Odd)'
    )
    execute(["tools", "odd", "--plugin", str(tmp_path / "odd.py"), "--format", "markdown"])
    assert r"| `go` | writes | `a?` any | \<b\> \| \*x\* `y*` |" in capsys.readouterr().out
