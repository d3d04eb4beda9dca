"""A rollout for an agent that runs its own loop: it listens, calls tools and replies."""

from sandbox.session.session import Session

__all__ = ["Session"]
