"""The compiled solver. `descent.trace` is its top; see docs/methods/penalized.md."""
