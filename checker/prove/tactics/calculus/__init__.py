"""Proves inequalities of exp, log, roots and powers by calculus. `tactic.py` is the entry point."""
