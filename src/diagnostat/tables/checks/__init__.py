"""Faults of a table that would give a plausible wrong answer."""
