"""This package holds the game itself: its sheets, rules, scoring, observations and records."""
