"""Reads a formula of a document as statements of the language, and accounts for each of its tokens.

`rows` removes the presentation, `segments` splits each row, `parser` collects chains with their connectors, qualifiers
and comments, `grouping` settles the scope of each, and `readings` writes the statements.
"""

from collections.abc import Sequence
from typing import NamedTuple

from checker.documents.displays.chains import Chain, Qualifier
from checker.documents.displays.grouping import group_chains
from checker.documents.displays.lexicon import Role
from checker.documents.displays.names import NameTable
from checker.documents.displays.parser import DisplayParser
from checker.documents.displays.readings import Purpose, Reading, Statement, make_statements
from checker.documents.displays.rows import split_rows
from checker.documents.displays.scanning import get_words
from checker.documents.displays.shapes import get_bounded_name
from checker.documents.items import Formula
from checker.syntax.source import Comment

__all__ = ["Chain", "Display", "NameTable", "Purpose", "Reading", "Statement", "make_statements", "parse_display"]


class Display(NamedTuple):
    """The chains of a formula, one for each statement, and the text in it that is not mathematics."""

    chains: list[Chain]
    comments: list[Comment]


def parse_display(
    formula: Formula,
    names: NameTable,
    is_assumption: bool = False,
    previous: Chain | None = None,
    context: Sequence[Qualifier] = (),
) -> Display:
    """Returns the chains and comments of `formula`; `make_statements` converts each chain.

    `previous` is the chain that a leading relation continues, and `context` the qualifiers that the sentence around
    the formula adds to all of it. Raises ReadError if no part of the formula can be read.
    """
    parser = DisplayParser(names, formula.environment, is_assumption, previous)
    parser.parse_rows(split_rows(formula, names))
    chains = group_chains(parser.chains, names, is_assumption)
    for chain in chains:
        words = get_words(chain.tokens) - {get_bounded_name(qualifier.tokens) for qualifier in chain.qualifiers}
        chain.qualifiers += [
            qualifier
            for qualifier in context
            if not (qualifier.is_contextual and qualifier.role is Role.FOR_ALL)
            or get_bounded_name(qualifier.tokens) in words
        ]
    return Display(chains, parser.comments)
