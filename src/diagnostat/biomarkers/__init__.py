"""Markers and tests, alone and together: their AUCs, cut-offs and comparisons."""
