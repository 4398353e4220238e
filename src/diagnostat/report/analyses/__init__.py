"""What the report of each analysis says."""
