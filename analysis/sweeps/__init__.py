"""What a report says of a study's factors. No table here is repeated for each cell."""
