"""A watcher is called with each move of a match, in order to measure or record the games."""
