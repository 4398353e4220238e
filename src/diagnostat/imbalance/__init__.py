"""SMOTE and edited nearest neighbours, for classes of unequal size."""
