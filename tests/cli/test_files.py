import subprocess
import sys

import pytest

APPEND = """
import resource, pathlib
from sandbox.cli.files import append_whole
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
append_whole(pathlib.Path("out"), b"first\\n")
append_whole(pathlib.Path("out"), b"long " * 100)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on a file's size")
def test_a_full_disk_leaves_no_half_line(tmp_path):
    done = subprocess.run([sys.executable, "-B", "-c", APPEND], cwd=tmp_path, capture_output=True, text=True)
    assert "OSError" in done.stderr
    assert (tmp_path / "out").read_text() == "first\n"
