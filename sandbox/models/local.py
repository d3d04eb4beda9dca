"""Loading a model that runs in this process."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sandbox.errors import InputError


def require_model(name: str, *packages: str) -> None:
    """Raise InputError for what is plainly missing, before any time is spent. `packages` are needed besides."""
    if (name.startswith(".") or Path(name).is_absolute()) and not Path(name).is_dir():
        raise InputError(f"{name}: there is no such folder. A model is a folder, or a name on the Hub.")
    for package in ("torch", "transformers", "accelerate", *packages):
        if not find_spec(package):
            raise InputError(f'this needs {package}: pip install "toolcall-sandbox[train]".')


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """Return a model or tokenizer of transformers. No code that comes with it is run."""
    import transformers

    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name, trust_remote_code=False, **options)
    except Exception as error:  # Each file format raises its own.
        cause = str(error).partition("\n")[0]
        raise InputError(f'no model with its tokenizer can be loaded from "{name}": {cause}') from None
