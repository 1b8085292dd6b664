"""The game itself: sheets, rules, scoring, observations and records."""
