"""The browser game: its server, its games and its page."""
