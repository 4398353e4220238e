"""The report of a study, a file for each part of the paper."""
