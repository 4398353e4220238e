"""A study's verdict."""
