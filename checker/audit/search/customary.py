"""The assumptions that authors leave unstated: signs, bounds on a step size, and the usual properties."""

import re
from collections.abc import Iterator, Mapping, Sequence

from checker.audit.reading.generalization import find_arguments, get_index_conditions, is_index_condition
from checker.audit.reading.parsing import fill_template, get_plain_sort
from checker.audit.reading.properties import VECTOR_SORT, is_objective
from checker.kernel.conditions import get_side_conditions
from checker.kernel.polynomials import get_term_key
from checker.kernel.sorts import INT, MATRIX, REAL, VECTOR
from checker.kernel.terms import Term, iter_subterms
from checker.logic.destructors import get_conjuncts, get_final_conclusion, get_head, match_big_operator, match_relation
from checker.logic.traversal import find_subterms, has_operator
from checker.syntax.scope import FILTRATION_SORT, NAT_SORT, SET_SORT_NAME, DeclaredSort, ScopeEntry
from checker.theories.companions import get_owner
from checker.theories.gradients import is_gradient_name
from checker.theories.names import strip_suffix

_REAL_SORT = DeclaredSort(REAL)
_REAL_SEQUENCE, _VECTOR_SEQUENCE = (DeclaredSort(result, (NAT_SORT,)) for result in (REAL, VECTOR))
_POSITIVE_NAME = r"(eta|gamma|mu|alpha|beta|lambda|rho|sigma|tau|kappa|delta|(var)?epsilon|[LRGDBMt])(_\w+)?"
_STEP_SIZE_NAME = r"eta|gamma|alpha|tau|t|h|s|lambda"
_OPTIMUM_NAME = r".*([\^_]\*|_\{?(opt|min)\}?)"
_ITERATE_NAME = r"(\\mathbf\{|\\vec\{)?([xw]|theta)\}?"
_GRADIENT_NAME = r"(\\mathbf\{|\\vec\{)?g\}?|nabla"


class CustomaryAssumptions:
    """The assumptions about `goal` that `facts` leave open. `entries` has the declaration of each symbol."""

    def __init__(self, goal: Term, facts: Sequence[Term], entries: Mapping[Term, ScopeEntry]) -> None:
        self.goal, self.facts, self.entries = goal, facts, entries
        self.own_symbols = {get_owner(symbol) for symbol in goal.symbols}
        self.all_symbols = self.own_symbols | {get_owner(symbol) for fact in facts for symbol in fact.symbols}
        relations = [match_relation(get_final_conclusion(part)) for fact in facts for part in get_conjuncts(fact)]
        self.relations = [relation for relation in relations if relation]

    def _find_symbols(self, pattern: str, *sorts: DeclaredSort, is_own: bool = False) -> list[Term]:
        """Returns the symbols of one of `sorts` whose names match `pattern`; with `is_own`, only those of the goal."""
        symbols = sorted(
            self.own_symbols if is_own else self.all_symbols, key=lambda item: (item not in self.own_symbols, item.name)
        )
        return [
            symbol
            for symbol in symbols
            if (entry := self.entries.get(symbol)) and get_plain_sort(entry.declared_sort) in sorts
            if re.fullmatch(pattern, strip_suffix(symbol.name))
        ]

    def _fill(self, template: str, **symbols: Term) -> list[Term]:
        """Returns the formula `template` about `symbols`, or nothing if their sorts do not fit."""
        formula = fill_template(template, **{name: self.entries[symbol] for name, symbol in symbols.items()})
        return [formula] if formula else []

    def _has_bound(self, symbol: Term, *, is_lower: bool) -> bool:
        """Returns whether a fact gives `symbol` a value, or a lower bound if `is_lower` and else an upper bound."""
        for operator, left, right in self.relations:
            smaller, larger = (left, right) if operator in ("le", "lt") else (right, left)
            bounded, bound = (larger, smaller) if is_lower else (smaller, larger)
            is_constant = not bound.symbols or not is_lower
            if operator == "eq" and get_head(left) is symbol and (not is_lower or not right.symbols):
                return True
            if operator not in ("eq", "ne") and get_head(bounded) is symbol and is_constant:
                return True
        return False

    def list_signs(self) -> list[Term]:
        """Returns that the parameters and the divisors are positive, and that the goal is defined."""
        conditions = [item for item in get_side_conditions(self.goal) if item not in get_index_conditions(self.goal)]
        divisors = {
            symbol
            for term in find_subterms(self.goal, "div", "sqrt", "log")
            for symbol in _get_factors(term.args[-1])
            if symbol in self.entries
        }
        counts = {item.upper for item in filter(None, map(match_big_operator, iter_subterms(self.goal)))}
        parameters = self._find_symbols(_POSITIVE_NAME, _REAL_SORT, _REAL_SEQUENCE)
        signs: list[Term] = []
        for symbol in sorted({*parameters, *divisors, *(counts & self.entries.keys())}, key=get_term_key):
            sort = self.entries[symbol].declared_sort
            if self._has_bound(symbol, is_lower=True) or sort.is_random or symbol.name.startswith(("beta_", "mu_")):
                continue
            if sort.parameters:
                is_positive = sort == _REAL_SEQUENCE and "epsilon" not in symbol.name  # that is a noise term
                signs += self._fill("a(i) > 0 for i in nat", a=symbol) if is_positive else []
            else:
                signs += self._fill("a >= 1" if symbol.sort == INT else "a > 0", a=symbol)
        conditions = [item for item in conditions if not has_operator(item, "floor")]  # no author assumes these
        return signs + [item for item in conditions if not _is_product_condition(item, divisors)]

    def list_properties(self) -> list[Term]:
        """Returns the usual properties of the functions, points, sets and matrices, and the bounds on a step size."""
        functions = [item for item in sorted(self.all_symbols, key=get_term_key) if self._is_objective(item)]
        formulas = [*self._generate_data_properties(), *self._generate_step_size_bounds()]
        for function in functions[:2]:
            formulas += self._generate_function_properties(function)
        stated = {part for fact in self.facts for part in get_conjuncts(fact)}
        return [formula for formula in dict.fromkeys(formulas) if formula not in stated]

    def _is_objective(self, symbol: Term) -> bool:
        entry = self.entries.get(symbol)
        is_defined = any(
            relation.operator == "eq" and get_head(relation.left) is symbol and relation.left.loose
            for relation in self.relations
            if not any(self._takes_vector(item) for item in relation.right.symbols)  # as a finite sum of losses does
        )
        return entry is not None and is_objective(get_plain_sort(entry.declared_sort)) and not is_defined

    def _takes_vector(self, symbol: Term) -> bool:
        entry = self.entries.get(symbol)
        return entry is not None and VECTOR_SORT in get_plain_sort(entry.declared_sort).parameters

    def _has_property(self, title: str, function: Term) -> bool:
        """Returns whether a fact gives `function` the library's property `title`."""
        facts = [fact for fact in self.facts if function in fact.symbols]
        return any(term.data.title == title for fact in facts for term in find_subterms(fact, "lambda"))

    def _find_smoothness_constants(self) -> list[Term]:
        return (self._find_symbols("L", _REAL_SORT) or self._find_symbols("beta|M", _REAL_SORT))[:1]

    def _generate_function_properties(self, function: Term) -> Iterator[Term]:
        """Yields that `function` is convex and smooth, with the constants at hand, and that `x^*` minimises it."""
        is_family = self.entries[function].declared_sort.is_indexed
        f, binder = ("f(i)", " for i in nat") if is_family else ("f", "")
        yield from self._fill(f"convex({f}){binder}", f=function)
        constants = {
            "smooth": self._find_smoothness_constants(),
            "strongly_convex": self._find_symbols("mu|m", _REAL_SORT),
        }
        for title, symbols in constants.items():
            if symbols and not self._has_property(title, function) and not self._has_property("lipschitz", function):
                yield from self._fill(f"{title}({f}, c){binder}", f=function, c=symbols[0])
        if is_family:
            return
        points = self._find_symbols(_OPTIMUM_NAME, VECTOR_SORT)[:1]
        regions = self._find_symbols(".*", DeclaredSort(SET_SORT_NAME))[:1]
        for point in points if not regions else ():
            yield from self._fill("f(p) <= f(x) for x in vector", f=function, p=point)
            yield from self._fill("grad f(p) = 0", f=function, p=point)
        for value in self._find_symbols(_OPTIMUM_NAME, _REAL_SORT)[:1]:
            if points:
                yield from self._fill("v = f(p)", f=function, p=points[0], v=value)
            else:
                yield from self._fill("v <= f(x) for x in vector", f=function, v=value)
        yield from self._generate_update(function)
        for gradient in self._find_symbols(_GRADIENT_NAME, _VECTOR_SEQUENCE)[:1]:
            for iterate in self._find_symbols(_ITERATE_NAME, _VECTOR_SEQUENCE)[:1]:
                if not self._is_defined(gradient) and not self.entries[gradient].declared_sort.is_random:
                    yield from self._fill("g(k) = grad f(x(k)) for k in nat", f=function, g=gradient, x=iterate)

    def _generate_update(self, function: Term) -> Iterator[Term]:
        """Yields that the iterates descend along the gradient of `function`, with the step size that the goal has."""
        own_sizes = self._find_symbols(_STEP_SIZE_NAME, _REAL_SORT, is_own=True)[:1]
        constants = [item for item in self._find_smoothness_constants() if item in self.own_symbols]
        size, symbols = ("c", own_sizes) if own_sizes else ("(1/c)", constants)
        iterates = self._find_symbols(_ITERATE_NAME, _VECTOR_SEQUENCE, is_own=True)
        if not symbols or not iterates or not any(is_gradient_name(item.name) for item in self.goal.symbols):
            return
        if not self._is_defined(iterates[0]):
            yield from self._fill(
                f"x(k + 1) = x(k) - {size} grad f(x(k)) for k in nat", x=iterates[0], f=function, c=symbols[0]
            )
        for other in self._find_symbols(_STEP_SIZE_NAME, _REAL_SORT):
            if other not in self.own_symbols and not self._is_defined(other):
                yield from self._fill(f"s = {size}", s=other, c=symbols[0])

    def _is_defined(self, symbol: Term) -> bool:
        return any(operator == "eq" and get_head(left) is symbol for operator, left, _ in self.relations)

    def _generate_step_size_bounds(self) -> Iterator[Term]:
        """Yields that the step size is at most the inverse of the smoothness constant, unless a fact bounds it."""
        for constant in self._find_smoothness_constants():
            for size in self._find_symbols(_STEP_SIZE_NAME, _REAL_SORT, _REAL_SEQUENCE, is_own=True)[:1]:
                if not self._has_bound(size, is_lower=False):
                    is_sequence = bool(self.entries[size].declared_sort.parameters)
                    yield from self._fill("s(k) <= 1/c for k in nat" if is_sequence else "s <= 1/c", s=size, c=constant)
            for modulus in self._find_symbols("mu|m", _REAL_SORT, is_own=True)[:1]:
                yield from self._fill("m <= c", m=modulus, c=constant)

    def _generate_data_properties(self) -> Iterator[Term]:
        """Yields what is usual of labels, of sets, of matrices, of means, and of the norms that a constant bounds."""
        has_vectors = any(term.sort == VECTOR for term in iter_subterms(self.goal))
        for label in self._find_symbols("y", _REAL_SORT, _REAL_SEQUENCE) if has_vectors else ():
            is_sequence = bool(self.entries[label].declared_sort.parameters)
            if not self._is_constrained_alone(label) and not self._is_subtracted(label):
                yield from self._fill("y(i)^2 = 1 for i in nat" if is_sequence else "y^2 = 1", y=label)
        for region in self._find_symbols(".*", DeclaredSort(SET_SORT_NAME)):
            yield from self._fill("closed_convex(C)", C=region)
            for point in self._find_symbols(f"{_OPTIMUM_NAME}|.*u.?", VECTOR_SORT):
                yield from self._fill("p in C", p=point, C=region)
        for matrix in self._find_symbols(r"(\\mathbf\{)?([AHPQMSK]|Sigma)\}?", DeclaredSort(MATRIX), is_own=True):
            yield from self._fill("symmetric(A)", A=matrix)
        for filtration in self._find_symbols(".*", FILTRATION_SORT):
            for iterate in self._find_symbols(_ITERATE_NAME, _VECTOR_SEQUENCE, _REAL_SEQUENCE):
                yield from self._fill("measurable(x(k), F(k)) for k in nat", x=iterate, F=filtration)
        yield from self._generate_means()
        yield from self._generate_norm_bounds()

    def _is_constrained_alone(self, symbol: Term) -> bool:
        return any(fact.symbols == {symbol} for fact in self.facts)

    def _is_subtracted(self, symbol: Term) -> bool:
        """Returns whether a value of `symbol` is a whole summand of the goal, as a target of a regression is."""
        operands = (operand for term in find_subterms(self.goal, "add", "neg") for operand in term.args)
        return any(get_head(operand) is symbol for operand in operands)

    def _generate_means(self) -> Iterator[Term]:
        """Yields that a name with a bar is the mean of the sequence of that name, over the range of a sum."""
        ranges = [
            item
            for item in filter(None, map(match_big_operator, iter_subterms(self.goal)))
            if item.upper in self.entries
        ]
        for mean in self._find_symbols(r"\\bar\{.*\}", _REAL_SORT, VECTOR_SORT, is_own=True):
            name = re.escape(strip_suffix(mean.name).removeprefix(r"\bar{")[:-1])
            for sequence in self._find_symbols(name, _REAL_SEQUENCE, _VECTOR_SEQUENCE) if ranges else ():
                if not self._is_defined(mean):
                    yield from self._fill("m = sum(x(i) for i in 1..n)/n", m=mean, x=sequence, n=ranges[0].upper)

    def _generate_norm_bounds(self) -> Iterator[Term]:
        """Yields that a constant of the goal which no fact explains bounds the gradients, the data or the distances."""
        explained = {symbol for fact in self.facts if not is_scalar_formula(fact) for symbol in fact.symbols}
        constants = [
            item for item in self._find_symbols("[GRDBLM]|rho", _REAL_SORT, is_own=True) if item not in explained
        ]
        gradient_bounds = [item for item in constants if item.name in ["G", "L", "M", "rho"]][:1]
        radii = [item for item in constants if item.name in "RDB"][:1]
        iterates = self._find_symbols(_ITERATE_NAME, _VECTOR_SEQUENCE)
        for bound in gradient_bounds:
            for gradient in self._find_symbols(_GRADIENT_NAME, _VECTOR_SEQUENCE):
                yield from self._fill("||g(k)|| <= c for k in nat", g=gradient, c=bound)
            for function in filter(self._is_objective, sorted(self.own_symbols, key=get_term_key)):
                if bound.name in ("G", "rho"):
                    is_family = self.entries[function].declared_sort.is_indexed
                    yield from self._fill(
                        "lipschitz(f(i), c) for i in nat" if is_family else "lipschitz(f, c)", f=function, c=bound
                    )
        for radius in radii:
            if self._find_symbols("y", _REAL_SEQUENCE):
                for data in self._find_symbols(r"(\\\w+\{)?x\}?", _VECTOR_SEQUENCE):
                    yield from self._fill("||x(i)|| <= c for i in nat", x=data, c=radius)
                continue
            starts = [item.data for item in find_arguments(self.goal) if item.op == "number"]
            for point in self._find_symbols(f"{_OPTIMUM_NAME}|.*u.?", VECTOR_SORT)[:1] if iterates else ():
                template = f"||x({min(starts)}) - p|| <= c" if starts else "||x(k) - p|| <= c for k in nat"
                yield from self._fill(template, x=iterates[0], p=point, c=radius)


def is_scalar_formula(formula: Term) -> bool:
    """Returns whether every symbol of `formula` is a number."""
    return all(symbol.sort in (REAL, INT) for symbol in formula.symbols)


def _get_factors(term: Term) -> Iterator[Term]:
    """Yields the scalar symbols and sequences that are factors of `term`, also under a power or a root."""
    if term.op in ("mul", "pow", "sqrt", "div"):
        for argument in term.args[:1] if term.op == "pow" else term.args:
            yield from _get_factors(argument)
    elif term.sort in (REAL, INT) and get_head(term).op == "symbol":
        yield get_head(term)


def _is_product_condition(condition: Term, positive_symbols: set[Term]) -> bool:
    """Returns whether the side `condition` is about a product of the `positive_symbols`, and so follows from signs."""
    has_sum = any(term.op in ("add", "neg", "norm", "apply", "log", "sum") for term in iter_subterms(condition))
    return (
        not has_sum
        and condition.symbols <= positive_symbols
        and (condition.op != "forall" or is_index_condition(condition))
    )
