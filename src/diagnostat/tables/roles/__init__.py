"""Which columns are predictors, and which rows are one patient."""
