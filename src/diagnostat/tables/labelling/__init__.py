"""The author's names, units and order for a table's columns and levels."""
