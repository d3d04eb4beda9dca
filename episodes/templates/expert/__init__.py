"""The expert templates."""
