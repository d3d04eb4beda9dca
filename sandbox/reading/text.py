"""A file's bytes as text."""

import gzip
import warnings
import zlib
from pathlib import Path

from sandbox import limits
from sandbox.errors import InputError

# Each further code page makes chardet misread some short Windows-1252 files, which have always opened.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252")
_SAVE = 'as UTF-8 (in Excel, choose "CSV UTF-8")'


def read_text(path: str | Path) -> str:
    """Return a file's text, unpacked if it is gzipped, with no byte-order mark and with `\\n` line ends."""
    import chardet

    data = _read_bytes(Path(path))
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=limits.FILE_BYTES)
    encoding = found["encoding"]
    if encoding is None:
        raise InputError(f"{path}: this is binary data ({found['mime_type']}), not text. Export it {_SAVE}.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        cause = "this line is cut off in the middle of a character, or is in an encoding that is not read"
        raise InputError(f"{path}:{line}: {cause}. Finish it, or save the file {_SAVE}.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: there is a NUL character, as in binary data. Save the file {_SAVE}.")
    if encoding == "Windows-1252" and not text.isascii():
        warnings.warn(f"{path} was read as Windows-1252. If its text is not Western, save it {_SAVE}.", stacklevel=1)
    # Some old Windows tools end a file with Ctrl-Z, and Python's csv module there can end a line with \r\r\n.
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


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
