"""This package has the agents that look ahead with the rules. Start at `round_search`."""
