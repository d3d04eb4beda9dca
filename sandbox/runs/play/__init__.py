"""A person as the agent: reading what they type, taking it back, and saving it as gold."""
