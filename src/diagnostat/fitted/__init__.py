"""Fitted models, ready for new patients, and their file."""
