"""What tables, figures and prose are all drawn from."""
