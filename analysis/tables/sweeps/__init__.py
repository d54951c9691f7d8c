"""The standard tables of a study with factors."""
