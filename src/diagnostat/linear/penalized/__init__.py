"""Penalised paths, their tuning and their estimators."""
