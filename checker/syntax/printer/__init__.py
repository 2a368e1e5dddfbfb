"""Terms to text that parses back to the same term.

`layout_builder` turns a term into a `layout` tree, which each spelling's renderer turns into text or MathML.
"""
