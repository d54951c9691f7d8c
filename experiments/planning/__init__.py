"""From a study file to its planned runs, contrasts and tables."""
