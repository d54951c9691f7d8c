"""The words that a study is designed in: axes, conditions, factors, regimes and votes."""
