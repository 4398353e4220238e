"""A study's validation cohorts."""
