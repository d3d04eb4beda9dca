import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def conformance():
    """The folder of benchmark data and expected scores, which is not part of the project."""
    folder = os.environ.get("SANDBOX_CONFORMANCE")
    if not folder:
        pytest.skip("SANDBOX_CONFORMANCE is not set")
    assert Path(folder).is_dir(), f"SANDBOX_CONFORMANCE names no folder: {folder}"
    return Path(folder)
