"""Expectations, measurability and independence. `theory.py` connects the procedures of this package to the search."""
