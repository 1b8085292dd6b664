"""Policy networks, which give a logit for each action and a value for the position."""
