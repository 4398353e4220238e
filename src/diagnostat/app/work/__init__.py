"""What a worker process does. The server itself never reads a table or fits a model."""
