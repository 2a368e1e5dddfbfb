"""Tactics for files with derivatives: differentiability, identities, and the curvature of a defined function."""
