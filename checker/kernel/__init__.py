"""What must be trusted for a certified step. Standard library only; exact rationals; no search."""
