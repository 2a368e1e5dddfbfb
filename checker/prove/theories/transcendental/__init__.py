"""Theories of powers, exponentials and logarithms."""
