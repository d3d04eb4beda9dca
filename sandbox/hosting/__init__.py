"""Outside code as apps: plugin files, installed plugins, and plain classes."""
