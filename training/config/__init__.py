"""Read a config, apply its overrides, and resolve the names in it."""
