"""Optional faces over the rollout, for trainers, servers and clusters."""
