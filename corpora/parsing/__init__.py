"""What the forms share: the opened file, records, columns, tokens, tags and offsets."""
