"""Checking a mock API for the faults that make episodes unfair or unrepeatable."""

from sandbox.testing.checker import check_app

__all__ = ["check_app"]
