"""Models that were specified in advance, with their inference."""
