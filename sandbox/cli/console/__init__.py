"""Playing an episode by hand."""
