"""The reference perceptron: the exact algorithm, its data sets and its margins.

`runs` and the modules that it imports need only the standard library. The modules for large data import numpy.
"""
