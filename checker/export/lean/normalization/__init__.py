"""Proves in Lean each comparison that the kernel makes by its normal form."""
