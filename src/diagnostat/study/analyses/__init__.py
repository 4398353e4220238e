"""What a study works out beside its models' performance."""
