"""Single markers of a yes/no outcome: their AUCs, cut-offs and comparisons."""
