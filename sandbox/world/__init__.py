"""Apps, tools and the state that they work on."""
