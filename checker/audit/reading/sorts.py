"""Infers sorts: a first guess from how each name is used, then a local search that makes more formulas readable."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from statistics import mode

from checker.audit.reading.hints import SortHints
from checker.audit.reading.parsing import NameKey, SortTable, make_scope, parse_formula
from checker.audit.reading.usage import INDEX_NAMES, FormulaUsage, NameUse, TokenGroup, format_group
from checker.kernel.sorts import MATRIX, REAL, VECTOR
from checker.kernel.terms import ONE
from checker.syntax.lexer.tokens import Token
from checker.syntax.scope import FILTRATION_SORT, NAT_SORT, SIGMA_ALGEBRA_SORT_NAME, DeclaredSort

type UsedFormula = tuple[Sequence[Token], FormulaUsage]

MAX_PARSES_PER_FORMULA = 25  # on average, in one search

_MAX_CHANGED_NAMES = 2  # in one move of the search
_MAX_CANDIDATE_NAMES = 12  # of one formula
_MAX_VARIED_PARAMETERS = 3  # of one function
_CHANGE_PENALTY = 0.05  # for each changed name, where a readable formula scores 1
_POINT_NAME = re.compile(r"(\\\w+\{)*([uvwxyzg]|theta|omega|nabla)(?![a-z])|.*\\(mathbf|vec)\{[a-z]")
_FUNCTION_NAME = re.compile(r"(\\\w+\{)*([fghFGJlPRV]|ell|(var)?phi|psi|Phi|Psi|[A-Za-z]{3,}$)(?![a-z])")
_MATRIX_NAME = re.compile(r"(\\\w+\{)*([A-Z](?![a-z])|Sigma|Lambda)")
_FACTOR_NAME = re.compile("y|t|eta|alpha|gamma|lambda|mu|beta|L")  # brackets after one of these hold a second factor
_NOISE_NAME = re.compile(r"\\(hat|tilde)|(\\mathbf\{)?(g|xi|(var)?epsilon|zeta|[XYZ])(?![a-z])")
_SIMPLE_INDEX = re.compile(r"\d|[ijkmnstT]([-+]\d)?")
# Directions and step sizes, which have a superscript index when the iterates do.
_AUXILIARY_SEQUENCE_NAMES = ("d", "s", "r", "m", "e", "alpha", "eta", "gamma", "lambda", "tau", "delta")
_SIGMA_ALGEBRA_NAME = re.compile(r"\\mathcal\{[FGH]\}")
_UNSORTED_ERROR = re.compile(
    "needs a dimension|is not written in terms of|only if it is defined"
)  # no sort is at fault
_FILTRATION_KEY = r"\mathcal{F}", True
_AMBIGUOUS_INDEX_NAMES = ("t", "s", "tau", "p", "r", "l", "ell")  # an index in one section, a real in another


def _get_words(groups: Iterable[TokenGroup]) -> set[str]:
    return {token.text for group in groups for token in group if token.kind == "word"}


class SortInference:
    """Infers the sorts of the names in `formulas`, from the `hints` of the document and its `earlier_sorts`."""

    def __init__(self, formulas: Sequence[UsedFormula], hints: SortHints, earlier_sorts: SortTable) -> None:
        self.formulas, self.hints, self.stated_sorts = formulas, hints, hints.stated_sorts
        usages = [usage for _, usage in formulas]
        self.integer_names = {name for usage in usages for name in usage.integer_names}
        self.set_names = {name for usage in usages for name in usage.set_names}
        self.vector_names = {name for usage in usages for name in usage.vector_names}
        self.condition_names = {name for usage in usages for name in usage.condition_names}
        self.has_vectors = hints.has_vectors
        self.uses: dict[NameKey, list[NameUse]] = defaultdict(list)
        self.formula_keys: list[dict[NameKey, None]] = [{} for _ in formulas]  # the names of each formula
        self._collect_uses(usages)
        self.candidates = {
            key: declared_sorts
            for key, uses in self.uses.items()
            if (declared_sorts := self._list_declared_sorts(key, uses))
        }
        for name, is_indexed in self.candidates:
            if is_indexed and (name, False) in self.candidates:
                self._separate_from_sequence(name)
        for key, candidates in self.candidates.items():
            self._order_candidates(key, candidates, earlier_sorts.get(key))
        self.declared_sorts: SortTable = earlier_sorts | {key: sorts[0] for key, sorts in self.candidates.items()}
        if any(usage.has_filtration_index for usage in usages) and FILTRATION_SORT not in self.declared_sorts.values():
            self.declared_sorts[_FILTRATION_KEY] = FILTRATION_SORT
        self._scores: dict[tuple[object, ...], float] = {}

    def _order_candidates(self, key: NameKey, candidates: list[DeclaredSort], earlier: DeclaredSort | None) -> None:
        """Moves the most likely of the `candidates` for `key` to the front. `earlier` is its sort so far."""
        name, is_indexed = key
        first = candidates[0]
        earlier = earlier and earlier._replace(is_random=False)
        if name in self.integer_names and not is_indexed and not first.parameters:
            first = NAT_SORT
        elif earlier == NAT_SORT and not first.parameters:
            is_reused = name in _AMBIGUOUS_INDEX_NAMES and self.integer_names
            first = first if is_reused else earlier
        elif (
            earlier == FILTRATION_SORT
            or earlier in candidates
            and (earlier.parameters or not first.parameters)
            and name not in self.vector_names
        ):
            first = earlier
        others = [] if first == NAT_SORT and name in "ijk" else [sort for sort in candidates if sort != first]
        candidates[:] = [first, *others]

    def _separate_from_sequence(self, name: str) -> None:
        """Removes the sequences from the candidates for the plain `name`, since w(k) and w_k are one sequence."""
        declared_sorts = [
            declared_sort for declared_sort in self.candidates[name, False] if not declared_sort.is_indexed
        ] or [DeclaredSort(REAL)]
        if any(use.arguments for use in self.uses[name, False]) and self.candidates[name, True][0].result == VECTOR:
            declared_sorts.sort(key=lambda declared_sort: declared_sort.result != VECTOR)
        self.candidates[name, False] = declared_sorts

    def _find_superscripted_sequences(self, uses: Sequence[NameUse]) -> set[str]:
        """Returns the names of `uses` whose superscript is an index: x^k is a sequence if x^{k+1} or x^0 occurs."""
        unindexed = [use for use in uses if not use.indices]
        sequences = {
            use.name
            for use in unindexed
            if re.fullmatch(r"[a-z][-+]1|0", format_group(use.exponent))
            and (
                _POINT_NAME.match(use.name)
                or use.name in self.vector_names
                or self.stated_sorts.get(use.name) == VECTOR
            )
        }
        if sequences:  # then so are d^k and the step size, but not a rate such as q^k
            plain_names = {use.name for use in unindexed if not use.exponent}
            for name in {use.name for use in unindexed if format_group(use.exponent) in ("k", "n", "t")}:
                if _POINT_NAME.match(name) or (name in _AUXILIARY_SEQUENCE_NAMES and name not in plain_names):
                    sequences.add(name)
        return sequences

    def _collect_uses(self, usages: Sequence[FormulaUsage]) -> None:
        """Fills `uses` and `formula_keys` from `usages`, with each notation for an index converted to one."""
        all_uses = [use for usage in usages for use in usage.uses]
        superscripted = self._find_superscripted_sequences(all_uses) | self.hints.superscripted_names
        self.superscripted_names = superscripted
        sequences = superscripted | {use.name for use in all_uses if _get_words(use.indices)}
        for formula_index, usage in enumerate(usages):
            for use in usage.uses:
                argument_text = "".join(map(format_group, use.arguments))
                is_point = _POINT_NAME.match(use.name) or use.name == "e"
                is_term = is_point and _SIMPLE_INDEX.fullmatch(argument_text)
                if not use.indices and use.arguments and (is_term or use.name in usage.index_functions):  # w(t)
                    use = use._replace(indices=use.arguments, arguments=())
                    self.integer_names |= _get_words(use.indices[:1])
                elif not use.indices and use.exponent and use.name in superscripted:
                    use = use._replace(indices=(use.exponent,))
                    self.integer_names |= _get_words(use.indices)
                elif use.name not in sequences and _has_literal_subscript(use):  # c_1 and c_2 are two names
                    base = re.split(r"[\^']", use.name)[0]
                    name = f"{base}_{format_group(use.indices[0])}{use.name.removeprefix(base)}"
                    use = use._replace(name=name, indices=())
                self.uses[use.name, bool(use.indices)].append(use)
                self.formula_keys[formula_index][use.name, bool(use.indices)] = None

    def _list_declared_sorts(self, key: NameKey, uses: list[NameUse]) -> list[DeclaredSort]:
        """Returns the candidate sorts of `key` for its `uses`, the most likely first; none if it is built in."""
        name, is_indexed = key
        if not is_indexed and name == "e" and all(use.exponent for use in uses):
            return []
        if name in self.condition_names and _SIGMA_ALGEBRA_NAME.fullmatch(name):
            return [FILTRATION_SORT if is_indexed else DeclaredSort(SIGMA_ALGEBRA_SORT_NAME)]
        is_integer = name in self.integer_names and not is_indexed
        if is_integer and name in INDEX_NAMES:
            return [NAT_SORT]
        indices = (NAT_SORT,) * mode(len(use.indices) for use in uses)
        declared_sorts = [DeclaredSort("set", indices)] if self._is_set(name) else []
        if is_integer:
            declared_sorts.append(NAT_SORT)
        return declared_sorts + self._list_values_and_functions(name, indices, uses)

    def _is_set(self, name: str) -> bool:
        return name in self.set_names or self.stated_sorts.get(name) == "set"

    def _list_result_sorts(self, name: str) -> list[str]:
        """Returns the sorts that a value of `name` may have, the most likely first."""
        sorts = [VECTOR, REAL] if self.has_vectors and _POINT_NAME.match(name) else [REAL, VECTOR]
        if _MATRIX_NAME.match(name):
            sorts.insert(0 if "mathbf" in name or name in self.hints.matrix_names else 1, MATRIX)
        implied_sort = VECTOR if name in self.vector_names and MATRIX not in sorts else None
        expected = self.stated_sorts.get(name, implied_sort)
        if expected == MATRIX and MATRIX not in sorts:
            sorts.append(MATRIX)
        return sorted(sorts, key=lambda sort: sort != expected)

    def _list_values_and_functions(
        self, name: str, indices: tuple[DeclaredSort, ...], uses: list[NameUse]
    ) -> list[DeclaredSort]:
        """Returns the sorts with `indices` that `name` may have, given its `uses`, the most likely first."""
        sorts = self._list_result_sorts(name)
        if len(indices) > 1 and name not in self.vector_names:  # an entry of a matrix
            sorts.sort(key=lambda sort: sort != REAL)
        values = [DeclaredSort(sort, indices) for sort in sorts]
        if name in self.integer_names and name in INDEX_NAMES:  # as in x_{i_t}
            values.insert(0, DeclaredSort("nat", indices))
        calls = [use for use in uses if use.arguments]
        is_typical = len(calls) > 2 or bool(_FUNCTION_NAME.match(name) or _POINT_NAME.match(name))
        # Brackets around a single name enclose an argument, never a factor.
        is_applied = any(len(group) == 1 and group[0].kind == "word" for use in calls for group in use.arguments)
        is_always_called = len(calls) == len(uses) and (is_typical or is_applied)
        is_differentiated = any(use.is_differentiated for use in calls)
        is_likely_function = is_always_called or is_applied or is_differentiated or name in ("f", "F")
        is_likely_function |= any(len(use.arguments) > 1 for use in calls)
        if not calls or not (is_likely_function or _FUNCTION_NAME.match(name) or name.isupper()):
            return values
        arity = mode(sorted(len(use.arguments) for use in calls))
        columns = zip(*(use.arguments for use in calls if len(use.arguments) == arity), strict=True)
        choices = [self._list_parameter_sorts(arguments) for arguments in columns]
        if not all(declared_sorts[0] == NAT_SORT for declared_sorts in choices):
            sorts = [VECTOR, REAL] if name in self.vector_names else [REAL, VECTOR]
            is_factor = arity == 1 and _FACTOR_NAME.fullmatch(name) and not (is_applied and is_always_called)
            if is_factor and not is_differentiated:
                is_likely_function = False
        choices[_MAX_VARIED_PARAMETERS:] = [declared_sorts[:1] for declared_sorts in choices[_MAX_VARIED_PARAMETERS:]]
        functions = [DeclaredSort(sort, (*indices, *parameters)) for sort in sorts for parameters in product(*choices)]
        if is_differentiated or is_applied and is_always_called and is_likely_function:
            return functions
        return functions + values if is_likely_function else values + functions

    def _list_parameter_sorts(self, arguments: Sequence[TokenGroup]) -> list[DeclaredSort]:
        """Returns the sorts of a parameter that receives `arguments`, and records any integers among them."""
        words = _get_words(arguments)
        if words <= self.integer_names | set("ijkmnt"):
            self.integer_names |= words
            return [NAT_SORT, DeclaredSort(REAL)]
        return (
            [DeclaredSort(VECTOR), DeclaredSort(REAL)]
            if self.has_vectors
            else [DeclaredSort(REAL), DeclaredSort(VECTOR)]
        )

    def _score_formula(self, declared_sorts: SortTable, index: int) -> float:
        """Returns the score under `declared_sorts` of the formula at `index`: 1 if no other sorts could do better."""
        own_sorts = {key: declared_sorts[key] for key in self.formula_keys[index] if key in declared_sorts}
        cache_key = (index, *own_sorts.values())
        if cache_key not in self._scores:
            tokens, usage = self.formulas[index]
            if usage.averaged_names:
                own_sorts["#noise", False] = DeclaredSort(REAL, is_random=True)
            if usage.has_filtration_index and FILTRATION_SORT not in own_sorts.values():
                own_sorts[_FILTRATION_KEY] = FILTRATION_SORT
            ranges = {name: (ONE, ONE) for _, name in usage.rangeless_operators}
            result = parse_formula(tokens, make_scope(own_sorts, usage.has_dual_norm), ranges)
            self._scores[cache_key] = 1 if _UNSORTED_ERROR.search(str(result.error)) else result.score
        return self._scores[cache_key]

    def infer_sorts(self) -> SortTable:
        """Returns the best sorts that the search finds within its limit."""
        indices = range(len(self.formulas))
        name_count = 1
        while name_count <= _MAX_CHANGED_NAMES:
            changes = [self._improve_formula(index, indices, name_count) for index in indices]
            name_count = 1 if any(changes) else name_count + 1
        return self.declared_sorts

    def _improve_formula(self, index: int, indices: Iterable[int], name_count: int) -> bool:
        """Applies the best change of `name_count` sorts in the formula at `index`, and returns whether there is one.

        The formulas at `indices` are scored. A change of several sorts must make the formula readable.
        """
        current, score = self.declared_sorts, self._score_formula(self.declared_sorts, index)
        if score == 1 or any(token.kind in ("unknown", "prose") for token in self.formulas[index][0]):
            return False
        keys = [key for key in self.formula_keys[index] if len(self.candidates.get(key, ())) > 1]
        threshold = score if name_count == 1 else 0.9
        best_gain, best = 1e-9, None
        for group in combinations(keys[:_MAX_CANDIDATE_NAMES], name_count):
            affected = [other for other in indices if not self.formula_keys[other].keys().isdisjoint(group)]
            alternatives = ([sort for sort in self.candidates[key] if sort != current[key]] for key in group)
            for changed_sorts in product(*alternatives):
                changed = current | dict(zip(group, changed_sorts, strict=True))
                is_exhausted = len(self._scores) > MAX_PARSES_PER_FORMULA * (len(self.formulas) + 10)
                if is_exhausted or self._score_formula(changed, index) <= threshold:
                    continue
                gain = sum(self._score_formula(changed, each) - self._score_formula(current, each) for each in affected)
                gain -= _CHANGE_PENALTY * name_count
                if gain > best_gain:
                    best_gain, best = gain, changed
        self.declared_sorts = best or current
        return best is not None

    def mark_random(self, equations: Sequence[tuple[NameKey, set[str]]]) -> None:
        """Makes random the values under an `E` that may be, and those that `equations` define from them.

        Each of `equations` is a defined name and its dependencies outside any `E`.
        """
        sorts = self.declared_sorts
        keys = {key for key in sorts if key[0] in self.hints.random_names}
        constants = {key for key, dependencies in equations if not dependencies}
        for formula_keys, (_, usage) in zip(self.formula_keys, self.formulas, strict=True):
            values = [
                key
                for key in formula_keys
                if key in sorts and key[0] in usage.averaged_names and key not in constants
                if sorts[key].result in (REAL, VECTOR, MATRIX)
                if all(parameter.is_index for parameter in sorts[key].parameters) or _NOISE_NAME.match(key[0])
            ]
            noise = [
                key for key in values if _NOISE_NAME.match(key[0]) or key[1] and not _FACTOR_NAME.fullmatch(key[0])
            ]
            keys.update(noise or (values if keys.isdisjoint(values) else ()))
            keys.update(key for key in values if key[0] == "y")
        for key, dependencies in (*equations, *equations):  # twice, since an equation may use a later one
            if key in sorts and any(name in dependencies for name, _ in keys):
                keys.add(key)
        for key in keys:
            if sorts[key].result in (REAL, VECTOR, MATRIX):
                sorts[key] = sorts[key]._replace(is_random=True)


def _has_literal_subscript(use: NameUse) -> bool:
    """Returns whether the only index of `use` is one token that is not in brackets."""
    match use.indices:
        case [[token]]:
            return token.source_text.text[token.offset - 1] not in "(["
    return False
