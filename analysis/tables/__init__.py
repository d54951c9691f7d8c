"""Tables: how they are built, linked and exported."""
