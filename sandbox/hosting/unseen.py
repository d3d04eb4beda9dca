"""Noticing that a hosted class keeps its state where no check can see it, so that wrong calls would pass."""

import warnings
from collections.abc import Iterable

from sandbox.hosting.hosted import Hosted
from sandbox.world.store import DataError
from sandbox.world.world import World


def check_unseen(world: World, calls: Iterable[str], *, idle: bool) -> None:
    """Look at gold's calls that changed nothing. In an `idle` turn there is nothing else to grade."""
    for name in calls:
        owner, tool = world.origin.tools[name]
        app = world.origin.apps[owner]
        if tool.read_only or not issubclass(app, Hosted):
            continue
        cause = f'calls "{name}", which changes nothing in {app.hosts.__name__}'
        if changed := app.changed_outside():
            cause += f", whose code changes the variable {changed[0]}, which no check sees."
            cause += " Keep it in an attribute, or host the module's functions. If it is a cache, call it incidental."
            if idle:
                raise DataError(cause)
            warnings.warn(f"Gold {cause}", stacklevel=1)
        elif idle:
            remedy = "If it only reads, list it under read_only. If it writes, keep its state in an attribute."
            warnings.warn(f"Gold {cause}, so wrong arguments may pass. {remedy}", stacklevel=1)
