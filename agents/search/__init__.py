"""The agents that look ahead with the rules. Start reading at `round_search`."""
