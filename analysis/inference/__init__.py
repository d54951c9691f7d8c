"""Counts in, intervals and p-values out."""
