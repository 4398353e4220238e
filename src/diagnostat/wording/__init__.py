"""Results in words: what a terminal shows, and what a report opens with."""
