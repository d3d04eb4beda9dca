"""The one client of a model behind an OpenAI-compatible endpoint. Agents, judges and users all speak through it."""
