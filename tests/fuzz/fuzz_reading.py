"""Fuzz the file readers with atheris: python tests/fuzz/fuzz_reading.py -max_total_time=120"""

import json
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sandbox.reading"]):
    from sandbox.errors import InputError
    from sandbox.reading import dump_yaml, read_documents, read_table

# With the first byte odd, each byte over 127 stands for a piece of syntax.
PIECES = (
    *(b"a: ", b"\n- ", b"\n  ", b"&x ", b"*x", b"<<: ", b"!!int ", b"!!float ", b"\n---\n", b"? ", b"|\n ", b'{"a": '),
    *(b"[1, 2]", b"1e9", b"0x1", b".inf", b"NaN", b"\\ud800", b"\\U", b"null", b"a;b\n", b"a,b\n", b"sep=", b"1.234"),
    *(b"1,234", b"01/02/2024", b"4 Mar 2031", b" 1:05 PM", b"Total", b"true", b"\xc2\x85", b"\xef\xbb\xbf", b"```"),
)


def fuzz(folder, data):
    if data and data[0] % 2:
        data = b"".join(bytes([byte]) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data[1:])
    for name in ("a.yaml", "a.json"):
        (folder / name).write_bytes(data)
        documents = []
        with suppress(InputError):
            documents = list(read_documents(folder / name))
        for document in documents[:3]:
            json.dumps(document.data, ensure_ascii=False, allow_nan=False).encode()
            document.where("a", 0, "a")
            (folder / "b.yaml").write_bytes(dump_yaml(document.data).encode())
            assert repr([again.data for again in read_documents(folder / "b.yaml")]) == repr([document.data])
    with suppress(InputError):
        json.dumps(read_table(folder / "a.json").rows, allow_nan=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        atheris.Setup(sys.argv, partial(fuzz, Path(scratch)))
        atheris.Fuzz()
