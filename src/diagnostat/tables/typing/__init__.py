"""What a column's cells mean."""
