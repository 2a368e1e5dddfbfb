"""Performance estimation: worst-case bounds of first-order methods, with symbolic parameters.

`instances` collects inequalities that are linear in inner products and function values. `program` finds their
multipliers as rational functions of the parameters, whose signs `domain` proves. `cases` covers all parameter values.
"""
