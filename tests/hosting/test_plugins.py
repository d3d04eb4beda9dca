import json
import os
import subprocess
import sys


def test_an_installed_plugin_is_found_and_a_broken_one_stops_no_other(tmp_path, samples):
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text(
        "[sandbox.apis]\ngarden = garden:Garden\nruin = ruin:Ruin\n"
    )
    (tmp_path / "ruin.py").write_text("raise RuntimeError('fell down')")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(samples)])}
    listed = subprocess.run(
        [sys.executable, "-m", "sandbox", "tools", "--json"], capture_output=True, text=True, env=environment
    )
    assert {"garden", "contacts"} <= {tool["app"] for tool in json.loads(listed.stdout)["tools"]}
    assert (listed.returncode, "fell down" in listed.stderr) == (0, True)


def test_a_plugin_file_that_cannot_load_is_named_with_its_line(tmp_path, command):
    (tmp_path / "bad.py").write_text("import sandbox\n\nsandbox.nothing\n")
    status, _, errors = command("tools", "--plugin", tmp_path / "bad.py")
    assert status == 2
    assert "bad.py:3: the plugin cannot be loaded: AttributeError" in errors
