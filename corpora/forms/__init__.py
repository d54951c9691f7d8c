"""One file for each form that a corpus can take. Each registers itself."""
