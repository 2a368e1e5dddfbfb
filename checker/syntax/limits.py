"""The documented limits on input, and the size of a term once its definitions are unfolded."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from checker.kernel.terms import Term
from checker.logic.destructors import get_body, is_redex

MAX_FILE_BYTES = 5_000_000
MAX_NESTING = 100
MAX_DIGITS = 4000
MAX_UNFOLDED_NODES = 1_000_000
MAX_LITERAL_LENGTH = 1000  # of a vector, a row or a column that is given by its entries
MAX_BAR_PAIRINGS = 64  # tried on one side of a relation


class UnfoldedSize(NamedTuple):
    """The nodes of an unfolded tree, and how many of them are each loose de Bruijn index."""

    node_count: int
    index_counts: Counter[int]


@cache
def measure_unfolded_size(term: Term) -> UnfoldedSize:
    """Return an upper bound on the size of `term` with its definitions unfolded, without unfolding them."""
    if term.op == "bound":
        index, _ = term.data
        return UnfoldedSize(1, Counter([index]))
    if term.op == "lambda":
        body = measure_unfolded_size(get_body(term))
        arity = len(term.data.sorts)
        loose_counts = {index - arity: count for index, count in body.index_counts.items() if index >= arity}
        return UnfoldedSize(body.node_count, Counter(loose_counts))
    copy_counts = [1] * len(term.args)
    if is_redex(term):
        function, *arguments = term.args
        parameter_counts = measure_unfolded_size(get_body(function)).index_counts
        copy_counts[1:] = [max(parameter_counts[index], 1) for index in reversed(range(len(arguments)))]
    node_count, index_counts = 1, Counter[int]()
    for copy_count, argument in zip(copy_counts, term.args, strict=True):
        size = measure_unfolded_size(argument)
        node_count += copy_count * size.node_count
        for index, count in size.index_counts.items():
            index_counts[index] += copy_count * count
    return UnfoldedSize(node_count, index_counts)
