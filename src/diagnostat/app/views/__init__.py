"""The pages, in the order of the work: `tables`, `analysis` and `results`."""
