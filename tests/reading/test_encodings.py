import gzip

import pytest

from sandbox import limits
from sandbox.errors import InputError
from sandbox.reading import read_text

TEXT = "name: Zoë 小林 🙂\nage: 7\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_every_unicode_encoding_and_line_end_gives_the_same_text(saved, encoding, mark):
    for end in ("\n", "\r\n", "\r"):
        data = (mark + TEXT.replace("\n", end)).encode(encoding)
        assert read_text(saved("a.txt", data)) == read_text(saved("a.txt.gz", gzip.compress(data))) == TEXT


@pytest.mark.parametrize("text", ["Müller, Größe", "café – 5 €", "It’s £5", "José and Søren Ångström"])
def test_windows_1252_is_read_with_a_warning_because_other_code_pages_look_like_it(saved, text):
    with pytest.warns(UserWarning, match=r"a\.txt was read as Windows-1252"):
        assert read_text(saved("a.txt", text.encode("cp1252"))) == text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["", "BMI,ID3", '{"name": "€12"}', "a" * 300_000 + "é"], ids=len)
def test_utf_8_is_read_as_such_however_short_or_late_its_sign(saved, text):
    assert read_text(str(saved("a.txt", text))) == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\x08", "binary"),
        (b"PK\x03\x04abc", "application/zip"),
        (b"first line\nsecond\0 line and more of it", ":2: there is a NUL"),
        ("a\n小林".encode()[:-1], ":2: this line is cut off"),
        ("name\nこんにちは、".encode("cp932"), ":2: .* an encoding that is not read"),
        (gzip.compress(b"abc" * 100, mtime=0)[:-9], "damaged or cut off"),
    ],
)
def test_a_file_that_is_not_text_is_refused_with_the_cause(saved, data, cause):
    with pytest.raises(InputError, match=cause):
        read_text(saved("a.txt", data))


def test_a_missing_file_and_a_folder_are_named_as_such(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_text(tmp_path / "a.txt")
    with pytest.raises(InputError, match="folder"):
        read_text(tmp_path)


def test_the_size_limit_holds_for_unpacked_data_too(saved, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    assert read_text(saved("a.txt", "a" * 100)) == "a" * 100
    for data in (b"a" * 101, gzip.compress(b"a" * 101)):
        with pytest.raises(InputError, match="over 100 bytes"):
            read_text(saved("a.txt", data))
