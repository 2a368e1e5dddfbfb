"""Certified suggestions for a failed step: an edited claim, a missing assumption, or the residual of an identity."""
