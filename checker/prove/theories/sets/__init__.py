"""Finite sets of indices: sums, products and extrema over them, factorials and binomial coefficients."""
