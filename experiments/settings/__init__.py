"""The keys of a study file, as one typed model."""
