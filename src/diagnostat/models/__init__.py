"""The study's candidate models, one to a file."""
