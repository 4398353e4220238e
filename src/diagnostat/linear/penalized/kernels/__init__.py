"""The compiled solver. `descent.trace` is its top; docs/penalized.md gives the algorithm."""
