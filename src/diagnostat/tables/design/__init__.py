"""From typed columns to a design matrix."""
