"""Playing many episodes: gold replay, scoring, agents, the run store and reports."""
