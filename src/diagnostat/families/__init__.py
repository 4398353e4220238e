"""The kinds of outcome."""
