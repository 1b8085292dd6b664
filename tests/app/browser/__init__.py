"""The browser game in a real browser. All tests share it and one server."""
