"""A regression in words."""
