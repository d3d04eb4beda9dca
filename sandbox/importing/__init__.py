"""Turning what people already have into plugins and episodes."""
