"""The game itself: its sheets, state, rules, scoring, observations and records."""
