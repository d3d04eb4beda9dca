from pathlib import Path

from sandbox.cli.printing import say


def new_api(name: str, /) -> None:
    """Write an installable package with an app, an episode and a test.

    Args:
        name: The app's name, and the folder to write.
    """
    from sandbox.testing.scaffold import scaffold

    written = scaffold(name, Path())
    plugin = next(path.name for path in written if path.suffix == ".py")
    for path in written:
        say(f"wrote {path}")
    say(f"\nNext:\n  cd {name}\n  sandbox check-api {plugin}\n  sandbox replay episodes --plugin {plugin}")
    say("  pip install -e .    # then --plugin can be left out")
