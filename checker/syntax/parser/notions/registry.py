"""The reader of each built-in name that belongs to a theory."""

from collections.abc import Callable

from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.algebra import Value
from checker.syntax.parser.big_operators import BigOperatorParser
from checker.syntax.parser.names import Script
from checker.syntax.parser.notions import arrays, derivatives, finite_sets, probability

# Returns None, with nothing consumed, where the name is not used as the built-in one.
type Reader = Callable[[BigOperatorParser, Token, list[Script]], Value | None]

_READERS_BY_SPELLINGS: dict[str, Reader] = {
    r"E \mathbb{E}": probability.parse_expectation,
    r"P \mathbb{P} Pr Prob": probability.parse_probability,
    r"Var var \mathbb{V}": probability.parse_variance,
    "Cov cov": probability.parse_covariance,
    "bigcup bigcap": probability.parse_event_family,
    "measurable": probability.parse_measurability,
    "independent": probability.parse_independence,
    "uniform": probability.parse_uniformity,
    r"I \mathbb{I}": arrays.parse_identity_sign,
    r"\mathbf{0}": arrays.parse_zero_sign,
    r"\mathbf{1}": arrays.parse_ones_sign,
    "e": arrays.parse_basis_sign,
    "vector": arrays.parse_vector,
    "ones": arrays.parse_ones,
    "basis": arrays.parse_basis_vector,
    "identity": arrays.parse_identity,
    "hadamard": arrays.parse_hadamard,
    "diag Diag": arrays.parse_diagonal,
    "trace Trace tr Tr": arrays.parse_trace,
    "invertible": arrays.parse_invertibility,
    "lambda": arrays.parse_eigenvalue,
    "diff": derivatives.parse_diff,
    "hessian": derivatives.parse_hessian,
    "differentiable": derivatives.parse_differentiability,
    "pi": derivatives.parse_pi,
    "delta": derivatives.parse_kronecker_delta,
    "union": finite_sets.parse_union,
    "intersection": finite_sets.parse_intersection,
    "difference": finite_sets.parse_difference,
    "subset": finite_sets.parse_inclusion,
    "card": finite_sets.parse_cardinality,
}
READERS = frozendict({name: reader for names, reader in _READERS_BY_SPELLINGS.items() for name in names.split()})
