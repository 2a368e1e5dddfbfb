"""Model templates, which reduce constraints to scalar arithmetic in finitely many unknowns.

`enumeration` yields templates, `grounding` writes constraints over the `cells` of one template, and `assembly` turns
values of those cells into a witness. `families` lists the forms that a function may take, and `formulas` builds them.
"""
