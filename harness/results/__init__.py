"""A study's stored runs, read back: scored, chosen from, and reported."""
