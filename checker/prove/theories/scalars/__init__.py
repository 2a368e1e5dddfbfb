"""Theories of algebraic operations on numbers, and of equality."""
