"""Derived notions, encoded as kernel terms."""
