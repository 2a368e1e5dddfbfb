"""Prints the values that a witness gives to symbols, in the language's ASCII syntax."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, count
from typing import Any

from checker.certificate.constants import simplify_constant
from checker.evaluate import Evaluator, ModelQuery, Real, UndecidedError, UndefinedError, evaluate_term
from checker.evaluate.probability import compute_cells
from checker.evaluate.witness import (
    LIST_SYMBOL_NAME,
    OUTCOME_AT,
    OUTCOME_INDEX,
    Index,
    get_free_symbols,
    get_index_positions,
    make_default_value,
    make_value_literal,
)
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import normalize_term
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, PARTITION, REAL, Arrow, Sort, get_carrier_sort, is_vector
from checker.kernel.statements import Block, Let, Statement, Theorem
from checker.kernel.terms import (
    TRUE,
    Term,
    apply_lambda,
    join_terms,
    make_number,
    make_op,
    make_symbol,
    substitute_symbols,
)
from checker.logic.destructors import flatten_operands, get_head, is_symbol_application
from checker.logic.traversal import map_arguments
from checker.syntax import show
from checker.syntax.printer.declared_norms import mark_euclidean_norms
from checker.theories import finite_probability
from checker.theories.companions import get_owner, match_companion_name
from checker.theories.constants import PI
from checker.theories.finite_sets import make_bound_symbol, match_bound_symbol
from checker.theories.gradients import GRADIENT
from checker.theories.names import get_base_name, strip_suffix
from checker.theories.norms import DUAL_NORM_NAME, is_norm_symbol
from checker.theories.notions import make_notion
from checker.theories.probability import OUTCOME
from checker.theories.sets import PROJECTION

type ValueText = str | list[ValueText]  # in ASCII; a vector is a list, and a matrix is a list of rows

PARAMETER_LETTERS: dict[Sort, str] = {INT: "kijtlm", REAL: "stzr"}
VECTOR_PARAMETER_LETTERS = "xpvqzu"
MAX_LISTED_BOUND = 1000  # of a finite set whose members are listed
_MIN_RANGE_LENGTH = 4  # consecutive integers that are written as a range


def format_value_text(value: ValueText) -> str:
    """Returns `value` as one string, with each list in brackets."""
    return value if isinstance(value, str) else f"[{', '.join(map(format_value_text, value))}]"


def format_integer_set(members: Sequence[int]) -> str:
    """Returns the set of the increasing integers `members`."""
    if len(members) >= _MIN_RANGE_LENGTH and members[-1] - members[0] + 1 == len(members):
        return f"{{{members[0]}..{members[-1]}}}"
    return f"{{{', '.join(map(str, members))}}}"


class ValuePrinter:
    """Prints the witness of `evaluator`. `renaming` maps each printed symbol to one with a unique base name.

    `outcome_rows` collects each printed random value and partition by name, with its text at each outcome.
    """

    def __init__(self, evaluator: Evaluator, question: ModelQuery, bound_symbols: Sequence[Term]) -> None:
        self._evaluator = evaluator
        self._witness = evaluator.witness
        self._format_2_random_symbols = _find_format_2_random_symbols(question)
        self._norm_symbols = list(filter(is_norm_symbol, question.symbols))
        self._used_names: set[str] = set()
        self.renaming: dict[Term, Term] = {}
        self.outcome_rows: dict[str, Sequence[ValueText]] = {}
        used_symbols = question.claim.symbols.union(*[assumption.symbols for assumption in question.assumptions])
        for declared in (*question.symbols, *bound_symbols):
            if declared in finite_probability.PROBABILITY_SYMBOLS or match_bound_symbol(declared):
                continue
            if is_norm_symbol(declared):
                self.renaming[declared] = declared
            elif declared in used_symbols or get_owner(declared) is declared:
                name = get_base_name(declared.name)
                while name in self._used_names:
                    name += "'"
                self.renaming[declared] = make_symbol(name, declared.sort)
                self._used_names.add(name)

    def rename_symbols(self, expression: Term) -> Term:
        """Returns `expression` as it is printed. The first outcome that has a value goes unsaid, as in the source."""
        outcomes = [declared for declared in self.renaming if declared.sort == OUTCOME_SORT]
        renamed = substitute_symbols(expression, self.renaming | dict.fromkeys(outcomes[:1], OUTCOME))
        return mark_euclidean_norms(renamed) if self._norm_symbols else renamed

    def format_term(self, expression: Term) -> str:
        """Returns the text of `expression`, which may contain the built-in symbols of a witness."""
        return show(self._replace_builtin_symbols(self.rename_symbols(expression)), "ascii")

    def _replace_builtin_symbols(self, term: Term) -> Term:
        """Returns `term` with terms that print as literals in place of the built-in symbols of a witness."""
        if not term.symbols:
            return term
        head = get_head(term) if is_symbol_application(term) else None
        is_closed = not get_free_symbols(term) and not term.loose
        if head and is_closed and (head.name == LIST_SYMBOL_NAME or head in (OUTCOME_AT, OUTCOME_INDEX)):
            return make_symbol(format_value_text(self.format_value(self._evaluator.compute_value(term))), term.sort)
        if head is OUTCOME_INDEX and term.args[1] is OUTCOME:
            return make_symbol(get_base_name(OUTCOME.name), INT)
        term = map_arguments(term, self._replace_builtin_symbols)
        return make_notion("vector_literal", head, *term.args[1:]) if head and head.name == LIST_SYMBOL_NAME else term

    def format_value(self, value: Any) -> ValueText:
        """Returns the text of the evaluator's `value`: a number, or a tuple for a vector or matrix."""
        if isinstance(value, tuple):
            return [self.format_value(entry) for entry in value]
        return self.format_term(simplify_constant(value.term)) if isinstance(value, Real) else str(value)

    def format_symbol(self, declared: Term) -> Iterator[tuple[str, ValueText]]:
        """Yields the name and value of `declared`; for a function, its relevant entries and then its general rule."""
        sort = declared.sort
        if declared is PI:
            return
        if not isinstance(sort, Arrow):
            yield self.renaming[declared].name, self.format_value(self._evaluator.compute_value(declared))
            return
        if is_norm_symbol(declared):
            yield self._format_norm(declared)
            return
        parameters = self._make_parameters(sort.parameters[: len(sort.parameters) - self._count_implicit(declared)])
        positions = [position for position in get_index_positions(sort) if position < len(parameters)]
        is_zero = normalize_term(self._witness.values[declared]) is normalize_term(make_default_value(sort))
        indices: set[Index] = set()
        if positions:
            indices.update(index[: len(positions)] for index in self._witness.entries.get(declared, {}))
            if (is_zero or len(positions) == len(parameters)) and not _is_partition(declared):
                indices.update(self._get_evaluated_indices(declared, positions))
        entries = []
        for index in sorted(indices):
            arguments = list(parameters)
            for position, value in zip(positions, index, strict=True):
                arguments[position] = make_number(value)
            entries.append(self._format_entry(declared, arguments))
        if is_zero and self._is_finite_set(declared):
            entries = [(name, members) for name, members in entries if members != format_integer_set([])]
        yield from entries
        if _is_partition(declared) and indices and sorted(indices) == [(index,) for index in range(len(indices))]:
            name = f"{self._format_call(declared, parameters)} for {parameters[0]} >= {len(indices)}"
            yield name, self._format_partition(name, declared, parameters)
        elif not (is_zero and entries) or _is_partition(declared):
            yield self._format_entry(declared, parameters)

    def _is_random(self, function: Term) -> bool:
        assert isinstance(function.sort, Arrow)
        has_outcome = function.sort.parameters[-1:] == (OUTCOME_SORT,) and not _is_partition(function)
        return has_outcome or function in self._format_2_random_symbols

    def _is_finite_set(self, function: Term) -> bool:
        return _has_last_parameters(function, (INT,)) and make_bound_symbol(function) in self._witness.values

    def _count_implicit(self, function: Term) -> int:
        """Returns the number of final parameters of `function` that its declaration does not write."""
        return 2 if _is_partition(function) else int(self._is_random(function) or self._is_finite_set(function))

    def _make_parameters(self, sorts: Sequence[Sort]) -> list[Term]:
        """Returns a symbol with an unused conventional name for each of `sorts`."""
        used_names, parameters = set(self._used_names), []
        for sort in map(get_carrier_sort, sorts):
            names = chain(PARAMETER_LETTERS.get(sort, VECTOR_PARAMETER_LETTERS), (f"p{index}" for index in count()))
            parameters.append(make_symbol(next(name for name in names if name not in used_names), sort))
            used_names.add(parameters[-1].name)
        return parameters

    def _get_evaluated_indices(self, function: Term, positions: Sequence[int]) -> Iterator[Index]:
        """Yields the integer arguments, at `positions`, of each recorded lookup of `function`."""
        for looked_up, arguments in self._evaluator.resolved_calls:
            if looked_up is function and not any(isinstance(arguments[position], Term) for position in positions):
                yield tuple(arguments[position] for position in positions)

    def _format_norm(self, norm: Term) -> tuple[str, ValueText]:
        """Returns the name and the rule of the declared `norm`. The name has its space if another has a norm too."""
        assert isinstance(norm.sort, Arrow)
        point = make_symbol("p", norm.sort.parameters[0])
        name = "||p||_*" if strip_suffix(norm.name) == DUAL_NORM_NAME else "||p||"
        if any(other.sort != norm.sort for other in self._norm_symbols):
            name += f" on {point.sort}"
        match apply_lambda(self._witness.values[norm], point):
            case Term(op="div", args=[unscaled, Term(op="number") as divisor]) if divisor.data:
                return name, self.format_term(make_number(1 / Fraction(divisor.data)) * unscaled)
            case rule:
                return name, self.format_term(rule)

    def _format_call(self, function: Term, arguments: Sequence[Term]) -> str:
        """Returns the text of `function` applied to `arguments`, in the syntax for a function, set or projection."""
        assert isinstance(function.sort, Arrow)
        name = self.renaming[function].name
        if function.sort.result == BOOL and arguments and not self._count_implicit(function):
            return f"{arguments[-1]} in {_format_application(name, arguments[:-1])}"
        companion = match_companion_name(name)
        if companion and companion.kind == PROJECTION:
            return f"proj({_format_application(companion.owner_name, arguments[:-1])}, {arguments[-1]})"
        if companion and companion.kind == GRADIENT and not is_vector(function.sort.result):
            name = f"{companion.owner_name}'"
        return _format_application(name, arguments)

    def _format_entry(self, function: Term, arguments: Sequence[Term]) -> tuple[str, ValueText]:
        """Returns the name and the value of `function` at `arguments`, which lack the implicit ones."""
        name = self._format_call(function, arguments)
        if _is_partition(function):
            return name, self._format_partition(name, function, arguments)
        if self._is_finite_set(function):
            return name, self._format_finite_set(function, arguments)
        if not self._is_random(function):
            return name, self._format_result(function, arguments)
        is_format_2 = function in self._format_2_random_symbols
        if function in self._witness.recursive_symbols and arguments[0].op != "number":  # one rule covers every outcome
            rule = apply_lambda(self._witness.values[function], *arguments, _get_outcome_symbol(is_format_2))
            return name, self.format_term(_remove_outcome_guard(rule) if is_format_2 else rule)
        outcome_count = (
            self._evaluator.compute_value(finite_probability.OUTCOMES) if is_format_2 else len(self._evaluator.outcomes)
        )
        outcomes = [
            make_value_literal(index, INT if is_format_2 else OUTCOME_SORT) for index in range(1, outcome_count + 1)
        ]
        row = self.outcome_rows[name] = [self._format_result(function, [*arguments, outcome]) for outcome in outcomes]
        return name, row

    def _format_partition(self, name: str, function: Term, arguments: Sequence[Term]) -> str:
        """Returns the cells of the partition `function` at `arguments`, or its formula if they depend on a symbol."""
        outcome_count = len(self._evaluator.outcomes)
        if all(argument.op == "number" for argument in arguments):
            relation = partial(self._evaluator.resolve_symbol, function, *[argument.data for argument in arguments])
        else:
            relation = partial(self._evaluate_rule, function, arguments)
        with suppress(UndecidedError, SizeLimitError):
            if cells := compute_cells(relation, outcome_count):
                texts = {outcome: format_integer_set(cell) for cell in cells for outcome in cell}
                self.outcome_rows[name] = [texts[outcome] for outcome in self._evaluator.outcomes]
                return f"{{{', '.join(map(format_integer_set, cells))}}}"
        return self.format_term(self._witness.values[function])

    def _evaluate_rule(self, function: Term, arguments: Sequence[Term], *outcomes: int) -> Any:
        """Returns the lambda of `function` at the symbols `arguments` and at `outcomes`, if it ignores the former."""
        literals = [make_value_literal(outcome, OUTCOME_SORT) for outcome in outcomes]
        return self._evaluator.compute_value(apply_lambda(self._witness.values[function], *arguments, *literals))

    def _format_finite_set(self, function: Term, arguments: Sequence[Term]) -> str:
        """Returns the members of the finite set `function` at `arguments`, or the formula that selects them."""
        if all(argument.op == "number" for argument in arguments):
            resolve = self._evaluator.resolve_symbol
            indices = [argument.data for argument in arguments]
            with suppress(UndecidedError, SizeLimitError):
                if (bound := resolve(make_bound_symbol(function), *indices)) <= MAX_LISTED_BOUND:
                    return format_integer_set([each for each in range(bound + 1) if resolve(function, *indices, each)])
        *_, member = self._make_parameters([INT] * (len(arguments) + 1))
        test = self._format_result(function, [*arguments, member])
        return "{}" if test == "false" else f"{{{member.name} : {test}}}"

    def _format_result(self, function: Term, arguments: Sequence[Term]) -> ValueText:
        """Returns the value of `function` at all its `arguments`, or a formula if the value depends on a symbol."""
        assert isinstance(function.sort, Arrow)
        values = [None if get_free_symbols(each) else self._evaluator.compute_value(each) for each in arguments]
        if None not in values:
            with suppress(UndecidedError, SizeLimitError):
                return self.format_value(self._evaluator.resolve_symbol(function, *values))
        index = tuple(values[position] for position in get_index_positions(function.sort))
        entries: Mapping[Any, Term] = self._witness.entries.get(function, {})
        result = entries.get(index, self._witness.values[function])
        if result.op == "lambda":
            result = apply_lambda(result, *arguments)
        if not get_free_symbols(result) and result.sort != BOOL:
            with suppress(UndecidedError, UndefinedError):
                return self.format_value(evaluate_term(result, self._evaluator))
        return self.format_term(result)


def _has_last_parameters(function: Term, sorts: tuple[Sort, ...]) -> bool:
    """Returns whether `function` is a predicate whose last parameters have these `sorts`."""
    sort = function.sort
    return isinstance(sort, Arrow) and sort.result == BOOL and sort.parameters[-len(sorts) :] == sorts


def _is_partition(function: Term) -> bool:
    return _has_last_parameters(function, PARTITION.parameters)


def _format_application(name: str, arguments: Sequence[Term]) -> str:
    return f"{name}({', '.join(map(repr, arguments))})" if arguments else name


def _find_format_2_random_symbols(question: ModelQuery) -> set[Term]:
    """Returns the symbols of `question` that a certificate of format 1 or 2 declares `random`."""
    obligation = question.obligation
    if obligation is None or finite_probability.OUTCOMES not in question.symbols:
        return set()

    def find_declarations(body: Sequence[Statement]) -> Iterator[Let]:
        for statement in body:
            if isinstance(statement, Let):
                yield statement
            elif isinstance(statement, Block) or (
                isinstance(statement, Theorem) and statement.name == obligation.theorem
            ):
                yield from find_declarations(statement.body)

    lets = find_declarations(obligation.module.body)
    return {let.symbol for let in lets if "random" in let.declared and isinstance(let.symbol.sort, Arrow)}


def _get_outcome_symbol(is_format_2: bool) -> Term:
    return make_symbol(get_base_name(OUTCOME.name), INT) if is_format_2 else OUTCOME


def _remove_outcome_guard(rule: Term) -> Term:
    """Returns the `rule` of a random recurrence of format 1 or 2, without the test that the outcome is in range."""
    if rule.op != "if":
        return rule
    condition, *branches = rule.args
    outcome = _get_outcome_symbol(is_format_2=True)
    guards = [
        guard for guard in flatten_operands(condition, "and") if guard is not TRUE and outcome not in guard.symbols
    ]
    return make_op("if", join_terms("and", guards, TRUE), *branches)
