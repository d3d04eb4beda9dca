"""The built-in task templates, one module an app."""
