"""A file's bytes as text, however it was saved."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

from sandbox import limits
from sandbox.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_BINARIES = (
    (b"PK\x03\x04", "a workbook or zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel or Word file"),
    (b"%PDF-", "a PDF"),
    (b"SQLite format 3\0", "a SQLite database"),
)
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c\x1d]")
_LETTERS = "À-ÖØ-öø-ÿŒœŠš"
_WESTERN = re.compile(
    rf"(?<=[A-Za-z])[{_LETTERS}]{{1,3}}+|[{_LETTERS}]{{1,2}}+(?=[A-Za-z])|(?<=[a-z] )[àéå](?= [A-Za-z0-9])"
    r"|[€…‘’“”•–—™\xa0§©®°«»·×]|[£¥¢±½¼¾](?![A-Za-z])(?<![A-Za-z].)|(?<![A-Za-z])[¿¡µ]|(?<=m)[²³]|(?<=[0-9])[ºª]"
)
# Alphabets whose code pages give other letters to the bytes of Western European ones.
_RIVALS = (
    ("cp1250", "áčďéěíňóřšťúůýž"),
    ("cp1250", "áäčďéíĺľňóôŕšťúýž"),
    ("cp1250", "ąćęłńóśźż"),
    ("cp1250", "áéíóöőúüű"),
    ("cp1250", "ăâîşţ"),
    ("cp1250", "čćđšž"),
    ("cp1254", "âçğıîöşûüİ"),
)


def read_text(path: Path) -> str:
    """Return a file's text, unpacked if it is gzipped, with no byte-order mark and with `\\n` line ends."""
    data = _read_bytes(path)
    for magic, kind in _BINARIES:
        if data.startswith(magic):
            raise InputError(f"{path}: this is {kind}, not text. Export it as UTF-8 text, such as CSV or JSON.")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _wide_encoding(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        western = None if encoding else _western(data)
        if western is None:
            raise _undecodable(path, data, encoding, error) from None
        text = western
    if "\0" in text:
        if _CONTROL.search(data, 0, 4096):
            raise _binary(path)
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: there is a NUL character, as in binary data. Remove it and save as UTF-8.")
    # Some old Windows tools end a file with Ctrl-Z, and Python's csv module there can end a line with \r\r\n.
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def unfenced(text: str) -> str:
    """Blank a Markdown fence that was pasted with the data, keeping the line numbers."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text[text.index("\n") :].rstrip().removesuffix("```")
    return text


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"{path}: the file holds over {limits.FILE_BYTES:,} bytes. Split it into smaller files.")
    try:
        if path.is_dir():
            raise InputError(f"{path}: this is a folder. Name a file in it.")
        if path.stat().st_size > limits.FILE_BYTES:
            raise too_large
        with path.open("rb") as file:
            source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            chunks, size = [], 0
            while chunk := source.read(1 << 20):
                size += len(chunk)
                if size > limits.FILE_BYTES:
                    raise too_large
                chunks.append(chunk)
            return b"".join(chunks)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip data is damaged or cut off. Copy or pack the file again.") from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: the file cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _wide_encoding(data: bytes) -> str | None:
    """Tell UTF-16 and UTF-32 without a mark by where the zero bytes of their ASCII characters fall."""
    head = data[:4096]
    if b"\0" not in head:
        return None
    if len(data) % 4 == 0:
        if not any(head[3::4]) and max(head[2::4]) <= 0x10:
            return "utf-32-le"
        if not any(head[0::4]) and max(head[1::4]) <= 0x10:
            return "utf-32-be"
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if len(data) % 2 == 0 and max(even, odd) > max(len(head) // 20, 3 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _western(data: bytes) -> str | None:
    """Read Windows-1252, if the result looks like Western European text and no neighbouring code page fits as well."""
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        return None
    if _CONTROL.search(data) or not data.decode("utf-8", "ignore").isascii() or not _WESTERN.sub("", text).isascii():
        return None
    # Before a digit, the byte of the pound sign is no Polish letter.
    high = bytes(byte for byte in set(re.sub(rb"\xa3(?=[0-9])", b"", data)) if byte > 127)
    for encoding, alphabet in _RIVALS:
        other = high.decode(encoding, "replace")
        letters = {letter for letter in other if letter.isalpha()}
        if letters and letters <= set(alphabet + alphabet.upper()) and other != high.decode("cp1252"):
            return None
    return text


def _undecodable(path: Path, data: bytes, encoding: str | None, error: UnicodeDecodeError) -> InputError:
    if not encoding and (b"\0" in data or _CONTROL.search(data, 0, 4096)):
        return _binary(path)
    line = data[: error.start].decode(encoding or "utf-8", "replace").count("\n") + 1
    if error.reason in ("unexpected end of data", "truncated data"):
        return InputError(f"{path}:{line}: the last line is cut off in the middle of a character. Remove or finish it.")
    cause = f"is not valid {encoding.upper()}" if encoding else "is not UTF-8, and the encoding cannot be told for sure"
    return InputError(
        f"{path}:{line}: the byte 0x{data[error.start]:02X} {cause}. "
        'Save the file as UTF-8 (in Excel, choose "CSV UTF-8").'
    )


def _binary(path: Path) -> InputError:
    return InputError(f"{path}: this is binary data, not text. Save it as UTF-8 text.")
