"""Sorted terms. Terms are interned, so equal terms are one object, and an ill-sorted term cannot be built.

Terms are total (1/0 is 0); `conditions.py` says when a term is also defined in the ordinary sense.
`lambda` is the only binder, with de Bruijn indices: its last parameter is index 0.
"""

import gc
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from checker.kernel.errors import RuleError, SizeLimitError
from checker.kernel.keys import compute_key
from checker.kernel.operators import DATA_OPERATORS, OPERATORS, SPACE_OPERATORS
from checker.kernel.sorts import INT, Sort, get_spaces, rename_spaces

MAX_DEPTH = 1200
MAX_BITS = 14_000
MAX_REPR_TOKENS = 2000  # a term is a DAG, whose text may be exponentially longer
_FRAMES_PER_LEVEL = 20  # the most stack frames that a recursive pass uses for one level of a term
sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_LEVEL * MAX_DEPTH))

type Rational = int | Fraction


class Signature(NamedTuple):
    """The data of a lambda. `names`, and `title` (the name of a definition), are used only for printing."""

    sorts: tuple[Sort, ...]
    names: tuple[str, ...] = ()
    title: str = ""


class Term:
    """An operator of `operators.py` applied to `args`. Only `make_term` creates one."""

    __slots__ = ("__weakref__", "args", "data", "depth", "key", "loose", "op", "sort", "symbols")
    op: str
    data: Any  # a number's value, a symbol's (name, sort), a variable's (index, sort), a Signature, a space or None
    args: tuple[Term, ...]
    sort: Sort
    depth: int
    key: int  # see keys.py
    loose: frozenset[tuple[int, Sort]]  # the index and sort of each variable that no lambda of this term binds
    symbols: frozenset[Term]

    @property
    def name(self) -> str:
        """The name of a symbol."""
        return str(self.data[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return make_term, (self.op, self.args, self.data)

    def __repr__(self) -> str:
        tokens = _iter_tokens(self)
        text = "".join(islice(tokens, MAX_REPR_TOKENS))
        return text if next(tokens, None) is None else f"{text}..."

    def __add__(self, other: Term | Rational) -> Term:
        return make_term("add", (self, coerce_to_term(other)))

    def __sub__(self, other: Term | Rational) -> Term:
        return self + -coerce_to_term(other)

    def __neg__(self) -> Term:
        return make_term("neg", (self,))

    def __mul__(self, other: Term | Rational) -> Term:
        return make_term("mul", (self, coerce_to_term(other)))

    def __truediv__(self, other: Term | Rational) -> Term:
        return make_term("div", (self, coerce_to_term(other)))

    def __call__(self, *arguments: Term) -> Term:
        return make_term("apply", (self, *arguments))


def _iter_tokens(term: Term) -> Iterator[str]:
    """Yields the text of `term` in prefix notation."""
    stack: list[Term | str] = [term]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
        elif item.op == "number":
            yield str(item.data)
        elif item.op == "symbol":
            yield item.name
        elif item.op == "bound":
            yield f"#{item.name}"
        else:
            yield f"{item.op}("
            operands: list[Term | str] = []
            for operand in item.args:
                operands += [operand, ", "]
            stack += [")", *reversed(operands[:-1])]


_INTERNED_TERMS: dict[tuple[str, tuple[Term, ...], Any], Term] = {}
_EMPTY_SET: frozenset[Any] = frozenset()


def make_term(op: str, args: tuple[Term, ...] = (), data: Any = None) -> Term:
    """Returns the one term with this `op`, `args` and `data`. Raises `RuleError` if it would be ill-sorted."""
    if term := _INTERNED_TERMS.get((op, args, data)):
        return term
    if type(data) is Fraction and data.denominator == 1:
        data = data.numerator
    sort = _infer_sort(op, args, data)
    depth, loose, symbols = 0, _EMPTY_SET, _EMPTY_SET
    for operand in args:
        depth = max(depth, operand.depth + 1)
        if operand.loose:
            loose |= operand.loose
        # An operand's set is shared, not copied, wherever it is the whole union.
        if not symbols:
            symbols = operand.symbols
        elif not operand.symbols <= symbols:
            symbols |= operand.symbols
    if depth > MAX_DEPTH:
        raise SizeLimitError(f"a term is nested more than {MAX_DEPTH} deep")
    term = Term()
    if op == "number":
        check_bit_length(data)
    elif op == "symbol":
        symbols = frozenset([term])
    elif op == "bound":
        loose = frozenset([data])
    elif op == "lambda":
        bound_count = len(data.sorts)
        loose = frozenset((index - bound_count, index_sort) for index, index_sort in loose if index >= bound_count)
    term.op, term.args, term.data, term.sort = op, args, data, sort
    term.depth, term.loose, term.symbols = depth, loose, symbols
    term.key = compute_key(op, data, [operand.key for operand in args], sort)
    return _INTERNED_TERMS.setdefault((op, args, data), term)  # atomic, so that threads agree on one object


def count_interned_terms() -> int:
    return len(_INTERNED_TERMS)


def release_unreferenced_terms() -> None:
    """Frees the terms that only the intern table refers to. The others keep their identity."""
    references = list(map(weakref.ref, list(_INTERNED_TERMS.values())))
    try:
        _INTERNED_TERMS.clear()
        gc.collect()
    finally:
        _INTERNED_TERMS.update({(t.op, t.args, t.data): t for reference in references if (t := reference())})


def _infer_sort(op: str, args: tuple[Term, ...], data: Any) -> Sort:
    """Returns the sort that the table of operators gives to `op` with `args` and `data`, or raises `RuleError`."""
    if op not in OPERATORS:
        raise RuleError("term", "a known operator", op)
    if (data is not None) != (op in DATA_OPERATORS) and op not in SPACE_OPERATORS:
        raise RuleError(op, "data" if data is None else "no data", data)
    rule = OPERATORS[op].sort_rule
    sort = rule.infer_sort(args, data)
    if sort is None:
        operand_sorts = [operand.sort for operand in args]
        raise RuleError(op, rule.expected, operand_sorts if data is None else (data, operand_sorts))
    return sort


def check_bit_length(value: Rational) -> Rational:
    """Returns `value`. Raises `SizeLimitError` if its numerator and denominator have more than `MAX_BITS` bits."""
    if value.numerator.bit_length() + value.denominator.bit_length() > MAX_BITS:
        raise SizeLimitError(f"a number has more than {MAX_BITS} bits")
    return value


def make_number(value: Rational) -> Term:
    return make_term("number", (), value)


def make_symbol(name: str, sort: Sort) -> Term:
    return make_term("symbol", (), (name, sort))


def make_bound_variable(index: int, sort: Sort) -> Term:
    return make_term("bound", (), (index, sort))


def coerce_to_term(value: Term | Rational) -> Term:
    return value if isinstance(value, Term) else make_number(value)


def make_op(op: str, *args: Term | Rational) -> Term:
    """Returns the operator `op` applied to `args`, which may be Python numbers."""
    return make_term(op, tuple(map(coerce_to_term, args)))


TRUE = make_term("true")
FALSE = make_term("false")
ZERO = make_number(0)
ONE = make_number(1)
ZERO_VECTOR = make_term("zero")
IDENTITY = make_term("identity")
INDEX = make_bound_variable(0, INT)  # the integer that the innermost lambda binds


def make_identity(space: str) -> Term:
    return make_term("identity", (), space or None)


@cache
def make_zero(sort: Sort) -> Term:
    """Returns the zero scalar, vector or matrix, as `sort` says."""
    zeros = tuple(make_term("zero", (), space or None) for space in get_spaces(sort))
    if len(zeros) < 2:
        return zeros[0] if zeros else ZERO
    return ZERO * make_identity(zeros[0].data) if zeros[0] is zeros[1] else make_term("outer", zeros)


def join_terms(op: str, args: Sequence[Term], empty: Term) -> Term:
    """Returns `args` joined by `op` (`add`, `mul`, `and` or `or`): the element if there is one, `empty` if none."""
    if len(args) > 1:
        return make_term(op, tuple(args))
    return args[0] if args else empty


def make_between(lower: Term, index: Term, upper: Term) -> Term:
    """Returns the formula `lower <= index and index <= upper`."""
    return make_op("and", make_op("le", lower, index), make_op("le", index, upper))


def _replace_leaves(
    term: Term, is_affected: Callable[[Term, int], bool], replace_leaf: Callable[[Term, int], Term]
) -> Term:
    """Returns `term` with `replace_leaf(leaf, level)` in place of each affected leaf.

    `level` is the number of variables that are bound above a subterm. A subterm is entered only if
    `is_affected(subterm, level)`, and only once for each level.
    """
    results: dict[tuple[Term, int], Term] = {}

    def rewrite_subterm(subterm: Term, level: int) -> Term:
        if not is_affected(subterm, level):
            return subterm
        if not subterm.args:
            return replace_leaf(subterm, level)
        if (subterm, level) not in results:
            inner_level = level + len(subterm.data.sorts) if subterm.op == "lambda" else level
            args = tuple([rewrite_subterm(operand, inner_level) for operand in subterm.args])
            results[subterm, level] = make_term(subterm.op, args, subterm.data)
        return results[subterm, level]

    return rewrite_subterm(term, 0)


def _has_loose_index(term: Term, level: int) -> bool:
    """Returns whether `term` has a variable that is still loose under `level` binders."""
    return bool(term.loose) and any(index >= level for index, _ in term.loose)


def shift_indices(term: Term, offset: int) -> Term:
    """Returns `term` with `offset` added to each loose index, as it is written under `offset` more binders."""
    if not offset or not term.loose:
        return term

    def shift_variable(variable: Term, _: int) -> Term:
        index, sort = variable.data
        return make_bound_variable(index + offset, sort)

    return _replace_leaves(term, _has_loose_index, shift_variable)


def apply_lambda(function: Term, *arguments: Term) -> Term:
    """Returns the body of the lambda `function` with `arguments` in place of its parameters: a beta reduction."""
    function(*arguments)  # checks the sorts of the arguments
    argument_count = len(arguments)

    def replace_variable(variable: Term, level: int) -> Term:
        index, sort = variable.data
        if index - level < argument_count:
            return shift_indices(arguments[-1 - (index - level)], level)
        return make_bound_variable(index - argument_count, sort)

    return _replace_leaves(function.args[0], _has_loose_index, replace_variable)


def substitute_symbols(term: Term, values: Mapping[Term, Term]) -> Term:
    """Returns `term` with each symbol that is a key of `values` replaced by its value, simultaneously."""
    return _replace_leaves(
        term,
        lambda subterm, _: not subterm.symbols.isdisjoint(values),
        lambda leaf, level: shift_indices(values[leaf], level),
    )


@cache
def substitute_spaces(term: Term, names: frozendict[str, str]) -> Term:
    """Returns `term` with each space that is a key of `names` replaced by its value, simultaneously."""
    data = term.data
    if term.op in SPACE_OPERATORS:
        data = names.get(data or "", data) or None
    elif term.op in ("symbol", "bound"):
        data = (data[0], rename_spaces(term.sort, names))
    elif term.op == "lambda":
        data = data._replace(sorts=tuple(rename_spaces(sort, names) for sort in data.sorts))
    return make_term(term.op, tuple([substitute_spaces(operand, names) for operand in term.args]), data)


def abstract_symbols(symbols: Sequence[Term], body: Term, title: str = "", sorts: Sequence[Sort] | None = None) -> Term:
    """Returns the lambda that binds `symbols` in `body`.

    `title` is the name of a definition, and `sorts` may narrow an `int` parameter to `nat`.
    """
    variables = {
        parameter: make_bound_variable(index, parameter.sort) for index, parameter in enumerate(reversed(symbols))
    }
    parameter_sorts = tuple(sorts or [parameter.sort for parameter in symbols])
    signature = Signature(parameter_sorts, tuple(parameter.name for parameter in symbols), title)
    return make_term("lambda", (substitute_symbols(shift_indices(body, len(symbols)), variables),), signature)


def make_lambda(body: Term, *sorts: Sort) -> Term:
    """Returns the lambda with unnamed parameters of `sorts`, around a `body` that refers to them by index."""
    return make_term("lambda", (body,), Signature(sorts))


def quantify_symbols(op: str, symbols: Sequence[Term], body: Term) -> Term:
    """Returns `body` under one quantifier `op` (`forall` or `exists`) for each of `symbols`, the first outermost."""
    for variable in reversed(symbols):
        body = make_term(op, (abstract_symbols([variable], body),))
    return body


def iter_subterms(*terms: Term) -> Iterator[Term]:
    """Yields each distinct subterm of `terms` once, in pre-order."""
    visited, stack = set(), list(reversed(terms))
    while stack:
        term = stack.pop()
        if term not in visited:
            visited.add(term)
            yield term
            stack.extend(reversed(term.args))
