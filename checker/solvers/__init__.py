"""Adapters for z3, HiGHS, Clarabel and sympy; exact linear algebra; the work budget. Nothing here is trusted."""
