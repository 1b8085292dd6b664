"""These tests play the browser game in a real browser, which they share with one server."""
