import pytest


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Write text or bytes to a file of a given name, and return its path."""
    folder = tmp_path_factory.mktemp("reading")

    def saved(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return saved
