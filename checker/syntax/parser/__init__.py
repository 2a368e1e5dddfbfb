"""A recursive-descent parser from tokens to kernel terms. The declared sorts decide what the notation leaves open.

Each class extends the one before it with the next level of the grammar:

    TokenCursor, NameParser, SortParser, OperandParser, ArithmeticParser, BinderParser, BigOperatorParser,
    FunctionParser, FormulaParser, ClauseParser

A `parse_*` method starts at the current position, and leaves the position after what it has parsed.
"""
