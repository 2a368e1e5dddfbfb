"""Counterexamples to rates, on the real line, from the Gram matrix of the worst case.

`problem` fixes the parameters, `gram` finds the iterates, and `splines` fits piecewise quadratic functions to them.
"""
