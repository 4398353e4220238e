"""One exposure: under several adjustments, by quantile, as a curve, and in subgroups."""
