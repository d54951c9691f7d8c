"""The report's sentences: findings, methods and terms."""
