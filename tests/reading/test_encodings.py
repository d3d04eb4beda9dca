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
def test_western_text_that_can_be_nothing_else_is_read(saved, text):
    assert read_text(saved("a.txt", text.encode("cp1252"))) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Dvořák", "cp1250"), ("Łukasz", "cp1250"), ("Привет", "cp1251"), ("明天见", "gbk"), ("Yıldız", "cp1254")],
)
def test_other_legacy_text_is_refused_with_its_line(saved, text, encoding):
    with pytest.raises(InputError, match=r"a\.txt:2: the byte .* Save the file as UTF-8"):
        read_text(saved("a.txt", f"name\n{text}\n".encode(encoding)))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\x08", "binary"),
        (b"PK\x03\x04abc", "workbook"),
        (b"first line\nsecond\0 line and more of it", ":2: there is a NUL"),
        ("a\n小林".encode()[:-1], ":2: the last line is cut off"),
        ("Zoë\n".encode() + "Müller\n".encode("cp1252"), ":2: the byte 0xFC"),
        (gzip.compress(b"abc" * 100)[:-9], "damaged or cut off"),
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
