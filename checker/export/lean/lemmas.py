"""The generated lemmas, and the printer of their statements.

Generated Lean text calls the kernel's symbols s1, s2, ..., loose de Bruijn indices x0, x1, ..., and bound variables
y1, y2, .... It contains no text of the user's, so the parameters of a lemma can be inferred from its identifiers.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import override

from checker.export.lean.prelude import (
    find_identifiers,
    find_required_declarations,
    format_theorem_head,
    format_type_parameters,
)
from checker.export.lean.printer import Expression, Printer
from checker.export.lean.proof_terms import make_application
from checker.export.lean.shapes import get_parameter_sorts
from checker.export.lean.types import format_type, select_space_types, select_type_parameters
from checker.kernel.errors import SizeLimitError
from checker.kernel.sorts import INT, Sort
from checker.kernel.terms import Term
from checker.logic.destructors import get_body

MAX_LEMMA_LENGTH = 5_000_000  # characters
_LOOSE_INDEX = re.compile(r"\bx(\d+)\b", re.ASCII)  # without ASCII, the ᵀ of a transpose would be a word character


@dataclass(frozen=True)
class Lemma:
    """`requirements` are the types, classes and prelude declarations that a user of the lemma needs too.

    `parameters` are the names of `symbols`, followed by those of the loose indices.
    """

    name: str
    text: str
    requirements: frozenset[str]
    symbols: tuple[Term, ...]
    parameters: tuple[str, ...]

    def format_instance(self, values: Mapping[Term, str], *premises: str) -> str:
        """Returns the lemma applied to `values` and `premises`. A parameter with no value is passed by its own name."""
        arguments = [values.get(symbol, name) for symbol, name in zip(self.symbols, self.parameters, strict=False)]
        arguments += self.parameters[len(self.symbols) :]
        return make_application(self.name, format_type_parameters(self.requirements), *arguments, *premises)


def check_length(text: str) -> str:
    """Returns `text`. Raises `SizeLimitError` if it is longer than `MAX_LEMMA_LENGTH`."""
    if len(text) > MAX_LEMMA_LENGTH:
        raise SizeLimitError(f"a Lean lemma exceeds the limit of {MAX_LEMMA_LENGTH:,} characters")
    return text


def _make_array(values: list[str], start_index: int = 0) -> str:
    """Returns Lean's `RArray`, a binary search tree, of `values`, the first of which has `start_index`."""
    if len(values) == 1:
        return make_application(".leaf", values[0])
    half = len(values) // 2
    left, right = _make_array(values[:half], start_index), _make_array(values[half:], start_index + half)
    return make_application(".branch", start_index + half, left, right)


class LemmaTable(Printer):
    """Prints terms with generated names and explicit types. `declared` has the lemmas by name, in dependency order."""

    def __init__(self) -> None:
        self.declared: dict[str, Lemma] = {}
        self._names_by_symbol: dict[Term, str] = {}
        self._symbols_by_name: dict[str, Term] = {}
        self._expressions: dict[tuple[Term, Sort], Expression] = {}
        self._tautology_names: dict[str, str] = {}
        self._binder_numbers = count(1)

    @override
    def format_variable(self, variable: Term) -> str:
        if variable.op == "bound":
            index, _ = variable.data
            return f"x{index}"
        name = self._names_by_symbol.setdefault(variable, f"s{len(self._names_by_symbol) + 1}")
        self._symbols_by_name[name] = variable
        return name

    @override
    def format_numeral(self, value: int, type_name: str) -> str:
        return f"({value} : {type_name})"

    @override
    def format_cast(self, integer: Term) -> str:
        return f"(Int.cast {self.format_argument(integer, INT)} : 𝕂)"

    @override
    def build_expression(self, term: Term, sort: Sort) -> Expression:
        if (term, sort) not in self._expressions:
            expression = super().build_expression(term, sort)
            check_length(expression.text)
            self._expressions[term, sort] = expression
        return self._expressions[term, sort]

    @override
    def open_lambda(self, function: Term, result_sort: Sort) -> tuple[list[str], Expression]:
        body = self.build_expression(get_body(function), result_sort)
        names, text = self._bind_indices(body.text, len(function.data.sorts))
        return names, Expression(text, body.precedence)

    def _bind_indices(self, text: str, arity: int) -> tuple[list[str], str]:
        """Returns `arity` fresh names, and `text` with its innermost loose indices replaced by them."""
        names = [f"y{next(self._binder_numbers)}" for _ in range(arity)]

        def replace_index(match: re.Match[str]) -> str:
            index = int(match[1])
            return names[-1 - index] if index < arity else f"x{index - arity}"

        return names, _LOOSE_INDEX.sub(replace_index, text)

    def abstract_parameters(self, function: Term, proof: str) -> list[str]:
        """Returns a `fun` binder for each parameter of the lambda `function`, and then the `proof` about its body."""
        names, proof = self._bind_indices(proof, len(function.data.sorts))
        sorts = get_parameter_sorts(function.sort)
        return [*(f"fun ({name} : {format_type(sort)}) =>" for name, sort in zip(names, sorts, strict=True)), proof]

    def abstract_symbol(self, symbol: Term, proof: str) -> str:
        """Returns `proof` as a function of `symbol`."""
        name = f"y{next(self._binder_numbers)}"
        body = re.sub(rf"\b{self.format_variable(symbol)}\b", name, proof, flags=re.ASCII)
        return f"fun ({name} : {format_type(symbol.sort)}) => {body}"

    def find_requirements(self, text: str) -> set[str]:
        """Returns the identifiers in `text`, and those that its lemmas and the types of its symbols require."""
        identifiers = find_identifiers(text)
        requirements = set(identifiers)
        for identifier in identifiers:
            if lemma := self.declared.get(identifier):
                # `text` has the type arguments of the lemma, which may be other spaces than its own.
                requirements |= lemma.requirements.difference(select_space_types(lemma.requirements))
            if symbol := self._symbols_by_name.get(identifier):
                requirements |= find_identifiers(format_type(symbol.sort))
        return requirements

    def declare_lemma(self, prefix: str, statement: str, proof: str, open_terms: Sequence[Term] = ()) -> Lemma:
        """Returns a new lemma whose name starts with `prefix`.

        It quantifies over the symbols of `statement` and `proof`, and over the loose indices of `open_terms`.
        """
        body = check_length(f"{statement} :=\n  {proof}")
        identifiers = find_identifiers(body)
        symbols = tuple(self._symbols_by_name[name] for name in sorted(identifiers & self._symbols_by_name.keys()))
        parameter_sorts = {self.format_variable(symbol): symbol.sort for symbol in symbols}
        for index, sort in sorted({variable for term in open_terms for variable in term.loose}):
            if f"x{index}" in identifiers:
                parameter_sorts[f"x{index}"] = sort
        binders = [f"({name} : {format_type(sort)})" for name, sort in parameter_sorts.items()]
        used = self.find_requirements(" ".join([*binders, body]))
        name = f"{prefix}{len(self.declared) + 1}"
        text = " ".join([format_theorem_head(name, used), *binders, body])
        requirements = frozenset(find_required_declarations(used) | set(select_type_parameters(used)))
        self.declared[name] = Lemma(name, text, requirements, symbols, tuple(parameter_sorts))
        return self.declared[name]

    def are_printed_alike(self, left: Term, right: Term, sort: Sort) -> bool:
        """Returns whether `left` and `right`, as values of `sort`, have the same text."""
        return self.format_term(left, sort) == self.format_term(right, sort)

    def declare_ring_theorem(self, atom_count: int) -> str:
        """Returns the name of the form of `ring` for `atom_count` atoms, which Lean infers from the two proofs."""
        name = f"ring{atom_count}"
        if name not in self.declared:
            atoms = [f"t{index}" for index in range(atom_count)]
            premises = "".join(f"Is Γ {atom} (.atom {index}) → " for index, atom in enumerate(atoms))
            proofs = " ".join(f"(Is.atom {index})" for index in range(atom_count))
            text = (
                f"theorem {name} {{𝕂 : Type}} [OrderedField 𝕂] {{x y {' '.join(atoms)} : 𝕂}} {{a b : Form}}\n"
                f"    (p : ∀ Γ, {premises}Is Γ x a ∧ Is Γ y b)\n"
                "    (h : (a.add b.neg).vanishes = true := by decide +kernel) : x = y :=\n"
                f"  (p {_make_array(atoms or ['0'])} {proofs}).elim (ring _ · · h)"
            )
            self.declared[name] = Lemma(name, text, frozenset(find_required_declarations(["ring"])), (), ())
        return name

    def declare_tautology(self, statement: str, proof: str) -> str:
        """Returns the name of a lemma for the propositional `statement`, whose variables are implicit parameters."""
        if statement not in self._tautology_names:
            name = self._tautology_names[statement] = f"logic{len(self.declared) + 1}"
            variables = sorted(find_identifiers(statement) & self._symbols_by_name.keys())
            binders = [f"{{{variable} : Prop}}" for variable in variables]
            text = " ".join(["theorem", name, *binders, f": {statement} :=\n  {proof}"])
            self.declared[name] = Lemma(name, text, frozenset(), (), ())
        return self._tautology_names[statement]
