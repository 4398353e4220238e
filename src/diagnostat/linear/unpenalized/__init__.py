"""Fits by maximum likelihood, or by Firth's method."""
