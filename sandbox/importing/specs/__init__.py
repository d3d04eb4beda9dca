"""From an API's description to a plugin: read its operations, find its resources, write the code."""
