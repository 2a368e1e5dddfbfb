"""Decides each link: `selection` and `customary` choose its context, and `edits` and `diagnosis` find its repair."""
