"""The parts of a paper about markers and tests."""
