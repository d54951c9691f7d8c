"""A few minutes' rehearsal of a study on the machine at hand."""
