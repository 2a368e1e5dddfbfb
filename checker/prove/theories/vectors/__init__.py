"""Theories of vectors, inner products and norms."""
