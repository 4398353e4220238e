"""The small language of `where` and `derive`. It is parsed, and never run as code."""
