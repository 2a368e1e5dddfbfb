"""Finds the formulas and `stepcheck:` comments of Markdown files and Jupyter notebooks.

`blocks` and `inline` configure markdown-it, and `scanner` converts its tokens to document items.
"""
