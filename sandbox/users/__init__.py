"""Whoever speaks to the agent."""
