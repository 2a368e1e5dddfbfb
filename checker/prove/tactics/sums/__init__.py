"""Tactics for goals that compare sums or expectations."""
