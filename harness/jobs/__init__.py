"""The jobs of a study, a file for each kind."""
