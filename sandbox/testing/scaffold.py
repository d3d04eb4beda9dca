"""A new plugin package, from the files in template/."""

import re
from importlib import resources
from pathlib import Path
from string import Template

from sandbox.errors import InputError
from sandbox.hosting.plugins import entry_points

_FILES = {
    "pyproject.toml": "pyproject.txt",
    "README.md": "readme.txt",
    "${app}_api.py": "app.txt",
    "episodes/first.yaml": "episode.txt",
    "tests/test_${app}_api.py": "test.txt",
}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_LONGEST = 40


def app_name(name: str) -> str:
    """Return the name as an app has it, if a new app may."""
    if not _NAME.fullmatch(name) or len(name) > _LONGEST:
        rule = f"up to {_LONGEST} ASCII letters and digits, start with a letter, and join words with - or _"
        raise InputError(f'"{name[:80]}" cannot name an app. Use {rule}, as in plant-shop.')
    app = name.lower().replace("-", "_")
    if app in entry_points():
        raise InputError(f'an app named "{app}" is already installed. Choose another name, such as my-{name}.')
    return app


def scaffold(name: str, parent: Path) -> list[Path]:
    """Write a package in `parent/name` and return its files."""
    app, folder = app_name(name), parent / name
    if folder.is_symlink() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise InputError(f"{folder} already exists. Move it, or choose another name.")
    words = {"app": app, "Class": app.title().replace("_", "") + "Api", "project": app.replace("_", "-")}
    written = []
    for target, source in _FILES.items():
        text = (resources.files("sandbox.testing") / "template" / source).read_text(encoding="utf-8")
        written.append(path := folder / Template(target).substitute(words))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(words), encoding="utf-8")
    return written
