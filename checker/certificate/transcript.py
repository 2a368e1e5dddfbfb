"""Prints what a verified certificate states, without trusting its presentation data.

A certificate can give a definition a misleading name, or mark any assumption as implicit. So every definition is
unfolded unless it is confirmed to be built in, every assumption is printed, and distinct symbols and spaces get
distinct names.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from checker.certificate.confirmation import choose_space_names, unfold_unconfirmed
from checker.certificate.limits import limit_cpu_time
from checker.certificate.verifier import Finding, Verification
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import SizeLimitError
from checker.kernel.scopes import Obligation, generate_obligations
from checker.kernel.sorts import OUTCOME_SORT, Arrow, Sort, is_matrix, rename_spaces
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain, Statement, Theorem
from checker.kernel.terms import TRUE, Term, make_symbol, make_term, substitute_spaces, substitute_symbols
from checker.logic.traversal import rewrite_bottom_up
from checker.syntax import show
from checker.syntax.printer.functions import CALLED_NAMES
from checker.theories.companions import is_companion_name, match_companion_name
from checker.theories.finite_probability import OUTCOMES
from checker.theories.names import get_base_name
from checker.theories.spaces import Space, match_dimension_assumption
lazy from checker.certificate.description import describe_witness, format_value_text

MAX_FORMULA_SIZE = 20_000  # operators and operands in a printed formula
UNFOLD_TIMEOUT_SECONDS = 3
STRICT_POWERS_NOTE = "format 1: here a^r needs a > 0 unless r is an integer; `check` also defines 0^r = 0 for r > 0"
FINITE_SPACE_NOTE = "formats 1 and 2: random values are on a finite space; `check` proves them on every space"


@dataclass(frozen=True)
class _Scope:
    """What is printed for each space of a module and for each symbol in scope, and the spaces with a dimension."""

    space_names: frozendict[str, str]
    symbols: dict[Term, Term] = field(default_factory=dict)
    spaces: dict[str, Space] = field(default_factory=dict)

    def copy(self) -> _Scope:
        return replace(self, symbols=dict(self.symbols), spaces=dict(self.spaces))


def format_transcript(verification: Verification) -> Iterator[str]:
    """Yields the lines that describe `verification`. Raises `TooLarge` if a statement is too large to print."""
    claims = set(verification.claims)
    claimed_modules = {claim.module for claim in claims}
    for entry in verification.entries:
        if entry.module in claimed_modules:
            yield f"{entry.file}:"
            scope = _Scope(choose_space_names(entry.module))
            yield from _ModulePrinter(verification, entry.module, claims).format_body(entry.module.body, scope, "  ")
            yield ""
    cited_theorems = dict.fromkeys(found.theorem for found in verification.findings if found not in claims)
    yield f"also replayed: {', '.join(cited_theorems) or 'nothing'}"
    yield f"axioms: {', '.join(verification.axioms) or 'none'}"
    leaves = Counter(f"{solver} at {step.origin.file}:{step.origin.line}" for step, solver in verification.oracles)
    yield f"oracle leaves: {', '.join(f'{count} by {leaf}' for leaf, count in leaves.items()) or 'none'}"
    if any(map(_depends_on_strict_powers, claimed_modules)):
        yield STRICT_POWERS_NOTE
    if any(OUTCOMES in claim.formula.symbols for claim in claims):
        yield FINITE_SPACE_NOTE
    for path, matched_entry in verification.sources.items():
        yield f"{path}: " + ("these are its statements" if matched_entry else "NOT the statements of this certificate")
    yield _format_summary(verification)


def _format_summary(verification: Verification) -> str:
    """Returns the last line: whether `verification` passed, and the number of steps with each outcome."""
    passing = [claim for claim in verification.claims if verification.is_passing(claim)]
    passing_steps = [claim for claim in passing if claim.is_step]
    expected_failure_count = sum(1 for step in passing_steps if step.origin.expect)
    counts = {
        "certified": len(passing_steps) - expected_failure_count,
        "failed as expected": expected_failure_count,
        "do not pass": len(verification.claims) - len(passing),
    }
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
    return f"{'verified' if verification.passed else 'NOT verified'}: {outcomes}"


def _depends_on_strict_powers(module: Module) -> bool:
    """Returns whether format 1 gives an obligation of `module` other side conditions than the current format does."""
    obligations = generate_obligations(module).obligations
    return module.strict_powers and any(each.conditions != get_side_conditions(each.formula) for each in obligations)


class _ModulePrinter:
    """Prints the statements of one module with their verdicts. `claims` has the obligations that must pass."""

    def __init__(self, verification: Verification, module: Module, claims: set[Obligation]) -> None:
        self._verification = verification
        self._claims = claims
        self._obligations: dict[Statement, Obligation] = {
            obligation.statement: obligation for obligation in generate_obligations(module).obligations
        }

    def format_body(self, body: Sequence[Statement], outer_scope: _Scope, indent: str) -> Iterator[str]:
        """Yields the lines of `body`, prefixed with `indent`. `outer_scope` has what is already declared."""
        body_scope = outer_scope.copy()
        for statement in body:
            scope = body_scope.copy() if isinstance(statement, Block) else body_scope
            yield indent + _format_statement(statement, scope)
            if obligation := self._obligations.get(statement):
                yield from (f"{indent}    -> {line}" for line in self._format_outcome(obligation))
            if isinstance(statement, Block | Theorem):
                yield from self.format_body(statement.body, scope, indent + "  ")

    def _format_outcome(self, obligation: Obligation) -> Iterator[str]:
        """Yields the lines that state what the certificate establishes about `obligation`."""
        finding = self._verification.findings.get(obligation)
        if not finding:
            yield "DOES NOT PASS: there is no evidence" if obligation in self._claims else "not claimed"
        elif not self._verification.is_passing(obligation):
            yield f"DOES NOT PASS: {_format_finding(finding, is_expected_failure=False)}"
        elif obligation.is_step:
            yield _format_finding(finding, is_expected_failure=bool(obligation.origin.expect))
        if obligation in self._verification.examples:
            yield "the assumptions above it are met by an example"


def _format_finding(finding: Finding, is_expected_failure: bool) -> str:
    """Returns the verdict of `finding`, with the values of its counterexample."""
    text = "certified" if finding.certified and finding.verdict == "proved" else finding.verdict
    if not finding.certified:
        text += ", but depends on an unverified solver result"
    if is_expected_failure:
        text += ", as expected"
    if finding.counterexample:
        values = describe_witness(finding.counterexample.question, finding.counterexample.witness).values
        text += ", at " + "; ".join(f"{name} = {format_value_text(value)}" for name, value in values.items())
    return text


def _format_statement(statement: Statement, scope: _Scope) -> str:
    """Returns the line of `statement`, without its body, and adds what it declares to `scope`."""
    label = f"{statement.origin.label}: " if statement.origin.label else ""
    match statement:
        case Let(declared):
            return f"let {_declare_symbols([declared], scope)}"
        case Assume(formula):
            if space := match_dimension_assumption(substitute_symbols(formula, scope.symbols)):
                scope.spaces[space.name] = space
            return f"assume {label}{_format_formula(formula, scope)}"
        case Claim(formula, _, is_shown):
            return f"{'show' if is_shown else 'step'} {label}{_format_formula(formula, scope)}"
        case Obtain(symbols, formula):
            return f"obtain {label}{_declare_symbols(symbols, scope)} with {_format_formula(formula, scope)}"
        case Block(_, symbols, hypothesis):
            clauses = []
            if symbols:
                clauses.append(f"for {_declare_symbols(symbols, scope)}")
            if hypothesis is not TRUE or not symbols:
                clauses.append(f"suppose {label}{_format_formula(hypothesis, scope)}")
            return f"{', '.join(clauses)}:"
        case Theorem(name):
            return f"theorem {name}:"


def _declare_symbols(symbols: Sequence[Term], scope: _Scope) -> str:
    """Returns the declarations of `symbols`, and adds each to `scope` with a name that is unique in scope.

    A name that could be misread as a built-in, or as anything but a name, is quoted.
    """
    used_names = {printed.name for printed in scope.symbols.values()}
    declarations = []
    for declared in symbols:
        name = get_base_name(declared.name or "_")
        companion = match_companion_name(name)
        is_builtin = (
            name in CALLED_NAMES if isinstance(declared.sort, Arrow) else name == "I" and is_matrix(declared.sort)
        )
        if is_builtin or not (companion.owner_name if companion else name).isidentifier():
            name = f"«{name.replace('«', '').replace('»', '')}»"
        while name in used_names:
            name += "'"
        used_names.add(name)
        scope.symbols[declared] = make_symbol(name, declared.sort)
        is_verbatim = is_companion_name(name) or name.startswith("«")
        sort = _format_sort(rename_spaces(declared.sort, scope.space_names))
        declarations.append(f"{name if is_verbatim else show(scope.symbols[declared])} : {sort}")
    return ", ".join(declarations)


def _format_sort(sort: Sort) -> str:
    """Returns `sort` as the proof language writes it."""
    if not isinstance(sort, Arrow):
        return sort
    parameters = [f"({_format_sort(each)})" if isinstance(each, Arrow) else each for each in sort.parameters]
    if OUTCOME_SORT in sort.parameters and sort.parameters.index(OUTCOME_SORT) == len(parameters) - 1:
        return f"{', '.join(parameters[:-1])} -> random {sort.result}".removeprefix(" -> ")
    return f"{', '.join(parameters)} -> {sort.result}"


def _format_formula(formula: Term, scope: _Scope) -> str:
    """Returns the text of `formula` in `scope`, with its definitions unfolded."""
    with limit_cpu_time(UNFOLD_TIMEOUT_SECONDS):
        unfolded = unfold_unconfirmed(substitute_symbols(formula, scope.symbols), scope.spaces)
        if _count_nodes(unfolded) > MAX_FORMULA_SIZE:
            raise SizeLimitError(
                f"a statement has more than {MAX_FORMULA_SIZE} parts once its definitions are unfolded"
            )
        renamed = substitute_spaces(unfolded, scope.space_names)
        return show(rewrite_bottom_up(renamed, _sanitize_parameter_names), exact=True)


def _sanitize_parameter_names(term: Term) -> Term:
    """Returns `term`, with each parameter name reduced to an identifier if it is a lambda."""
    if term.op != "lambda":
        return term
    base_names = [get_base_name(name or "i") for name in term.data.names]
    sorted_names = zip(term.data.sorts, base_names, strict=False)
    names = tuple("" if sort == OUTCOME_SORT else name if name.isidentifier() else "i" for sort, name in sorted_names)
    return make_term("lambda", term.args, term.data._replace(names=names))


@cache
def _count_nodes(term: Term) -> int:
    """Returns the size of `term` as a tree, in which shared subterms count at each occurrence."""
    return 1 + sum(map(_count_nodes, term.args))
