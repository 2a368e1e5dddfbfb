"""Explanations of kernel proofs in the author's notation."""
