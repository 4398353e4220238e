"""The Mahalanobis discriminant, and its two hybrids with logistic regression."""
