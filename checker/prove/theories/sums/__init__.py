"""Theories of sums and products over integer ranges."""
