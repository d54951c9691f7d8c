"""The tables that every study gets. Each registers itself."""
