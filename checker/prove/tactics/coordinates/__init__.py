"""Tactics for goals in spaces with a dimension."""
