"""Results in words and numbers: the blocks that every summary and report is made of."""
