"""Copying the memory of other people's objects when a rollout forks."""

import copy
from typing import Any


def own_copy(value: Any) -> Any:
    """Return a deep copy. A model or a client is shared instead: one is callable, and the other holds a lock."""
    try:
        return value if callable(value) else copy.deepcopy(value)
    except (TypeError, copy.Error):
        return value
