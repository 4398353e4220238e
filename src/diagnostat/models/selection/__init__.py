"""Selecting variables before a model is fitted to them: by the lasso, one by one, or in steps."""
