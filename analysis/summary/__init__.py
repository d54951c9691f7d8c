"""The findings in plain sentences, with which the report opens."""
