"""From queries to messages to token ids."""
