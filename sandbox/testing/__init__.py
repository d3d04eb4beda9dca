"""For your own tests: that an agent passes, and that a mock API is fair and repeatable."""

from sandbox.testing.checker import check_app
from sandbox.testing.passes import assert_passes

__all__ = ["assert_passes", "check_app"]
