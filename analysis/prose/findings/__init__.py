"""The sentences of the report's Findings tab."""
