"""Constructors of Lean proof terms, which are strings."""

from collections.abc import Sequence

from checker.kernel.sorts import Sort, get_spaces, is_matrix


def make_application(function: str, *arguments: object) -> str:
    """Returns the parenthesised application of `function` to `arguments`."""
    return f"({' '.join([function, *map(str, arguments)])})"


def make_congruence(*proofs: str) -> str:
    """Returns a proof that two applications of one operator are equal, from one of `proofs` for each operand."""
    result = "rfl"
    for proof in proofs:
        if result != "rfl":
            result = make_application("congr_more", result, proof)
        elif proof != "rfl":
            result = make_application("congr_one", proof)
    return result


def make_transitivity(first: str, second: str) -> str:
    """Returns a proof of `a = c`, where `first` proves `a = b` or is empty, and `second` proves `b = c`."""
    if first in ("", "rfl"):
        return second
    return first if second == "rfl" else make_application("Eq.trans", first, second)


def make_zero_equation(sort: Sort) -> str:
    """Returns a proof that Lean's 0 is the kernel's zero of `sort`, which for a square matrix is a multiple of 1."""
    return "square_zero" if is_matrix(sort) and len(set(get_spaces(sort))) == 1 else "rfl"


def make_and_elimination(proof: str, index: int, conjunct_count: int) -> str:
    """Returns a proof of the conjunct at `index`, from the `proof` of a right-nested conjunction."""
    for _ in range(index):
        proof = make_application("And.right", proof)
    return proof if index == conjunct_count - 1 else make_application("And.left", proof)


def make_or_introduction(proof: str, index: int, disjunct_count: int) -> str:
    """Returns a proof of a right-nested disjunction, from the `proof` of its disjunct at `index`."""
    if index != disjunct_count - 1:
        proof = make_application("Or.inl", proof)
    for _ in range(index):
        proof = make_application("Or.inr", proof)
    return proof


def make_or_elimination(proof: str, branches: Sequence[tuple[str, str]]) -> str:
    """Returns a case split on the disjunction that `proof` proves. Each branch is a hypothesis name and a proof."""
    first, *middle, last = (f"(fun {name} => {branch})" for name, branch in branches)
    rest = last
    for function in reversed(middle):
        rest = f"(fun rest => Or.elim rest {function} {rest})"
    return make_application("Or.elim", proof, first, rest)
