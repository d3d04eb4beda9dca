"""The built-in suites and task templates."""
