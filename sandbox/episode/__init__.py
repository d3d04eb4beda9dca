"""Episodes: what a rollout needs of any episode, and our own format with its loader, gold and scripted user."""
