"""Theories of spaces with a dimension: coordinates, matrix algebra, norms and eigenvalues."""
