import pickle
import shutil
import sys
import zipfile
from types import ModuleType

import pytest

from sandbox.benchmarks.bfcl.wheel import FILENAME, VERSION, find_wheel
from sandbox.errors import InputError


@pytest.fixture
def index(tmp_path, monkeypatch, bfcl_wheel):
    """An empty cache, and a folder as the only place where pip looks."""
    folder = tmp_path / "index"
    folder.mkdir()
    monkeypatch.delenv("SANDBOX_BFCL_WHEEL", raising=False)
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


def cached(index):
    return [path.name for path in (index.parent / "cache/bfcl").iterdir()]


def test_a_corrupt_cache_heals_through_the_users_pip_settings(index, bfcl_wheel):
    shutil.copy(bfcl_wheel.path, index / FILENAME)
    corrupt = index.parent / "cache/bfcl" / FILENAME
    corrupt.parent.mkdir(parents=True)
    corrupt.write_bytes(b"cut off")
    assert find_wheel().path.read_bytes() == bfcl_wheel.path.read_bytes()
    assert cached(index) == [FILENAME]


def test_an_unreachable_wheel_says_how_to_work_offline(index):
    with pytest.raises(InputError, match=r"could not fetch.*--data or SANDBOX_BFCL_WHEEL"):
        find_wheel()
    assert cached(index) == []


def test_a_download_with_other_bytes_is_not_kept(index):
    with zipfile.ZipFile(index / FILENAME, "w") as other:
        about = f"bfcl_eval-{VERSION}.dist-info"
        other.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: bfcl-eval\nVersion: {VERSION}\n")
        other.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    with pytest.raises(InputError, match="does not have the sha256"):
        find_wheel()
    assert cached(index) == []


def test_a_named_wheel_or_its_folder_is_used_without_pip(index, bfcl_wheel, monkeypatch):
    copy = index / FILENAME
    with pytest.raises(InputError, match="is not there"):
        find_wheel(index)
    copy.write_bytes(b"something else")
    with pytest.raises(InputError, match="damaged"):
        find_wheel(index)
    shutil.copy(bfcl_wheel.path, copy)
    monkeypatch.setenv("SANDBOX_BFCL_WHEEL", str(index))
    assert find_wheel(copy).path == find_wheel().path == pickle.loads(pickle.dumps(find_wheel(index))).path == copy


def test_an_installed_bfcl_eval_is_neither_used_nor_changed(bfcl_wheel, monkeypatch):
    monkeypatch.setitem(sys.modules, "bfcl_eval", ModuleType("bfcl_eval"))
    assert bfcl_wheel.module("eval_checker.multi_turn_eval.func_source_code.travel_booking").CREDIT_CARD_EXTENSION
    assert [name for name in sys.modules if name.startswith("bfcl_eval")] == ["bfcl_eval"]
