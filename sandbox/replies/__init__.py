"""The one reader of the agent's words, which the checks and the scripted user share."""
