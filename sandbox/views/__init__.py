"""Read-only views of a world and of a turn: all that a check or a rule can see."""
