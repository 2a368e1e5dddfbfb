"""The search for witnesses. Each layer calls the next.

queries      the entry points: which formula to falsify, with which budget
witnesses    solves the independent components of `partition`, then merges and confirms the solutions
candidates   for each model template, runs `random_search`, `smt` and `gauss_newton` on a `system` and its `tape`
"""
