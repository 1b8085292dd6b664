"""This package is the browser game: its server, the games that it holds, and its page."""
