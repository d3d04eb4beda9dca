from pathlib import Path

from sandbox.benchmarks import NAMES, Options, benchmark
from sandbox.cli.options import JsonFlag
from sandbox.cli.printing import print_json, say
from sandbox.errors import InputError


def pull(name: str, /, *, data: Path | None = None, as_json: JsonFlag = False) -> None:
    """Fetch a benchmark's pinned data from its authors, and print its licence and credit.

    Args:
        name: bfcl, hammerbench, rotbench or api-bank.
        data: Use this folder or wheel instead of downloading.
    """
    found = benchmark(name)
    if found is None:
        raise InputError(f'there is no benchmark "{name}". Choose from {", ".join(NAMES)}.')
    source = {key: str(value) for key, value in vars(found.pull(Options(data))).items()}
    if as_json:
        print_json({"name": name, **source})
    else:
        for key, value in source.items():
            say(f"{key.capitalize() + ':':9}{value}")
