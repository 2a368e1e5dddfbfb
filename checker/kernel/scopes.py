"""From statements to obligations: what each step must prove, and which facts it may use."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import RuleError
from checker.kernel.sorts import BOOL, INT
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain, Origin, Statement, Theorem
from checker.kernel.terms import TRUE, Term, join_terms, make_op, quantify_symbols


@dataclass(frozen=True, eq=False)
class Binding:
    """A context of later statements: all `symbols` that satisfy `formula`.

    In the binding of an `obtain` it is some `symbols`, and `existence` is the obligation that they exist.
    """

    symbols: tuple[Term, ...]
    formula: Term = TRUE
    existence: Obligation | None = None


@dataclass(eq=False)
class Fact:
    """A formula that holds once the obligations in `dependencies` are met.

    `local_formula` is the formula as stated, inside `bindings`: those of the scopes that the fact has left. `kind` is
    - assumption, or sort for an implicit assumption;
    - hypothesis (of a block), witness (of an obtain), or step;
    - lemma: a shown claim, closed over all of its bindings;
    - general: a step about a declared integer, closed likewise, so that it holds at every other index too.
    """

    kind: str
    local_formula: Term
    origin: Origin
    theorem: str
    dependencies: tuple[Obligation, ...] = field(default=(), repr=False)
    bindings: tuple[Binding, ...] = field(default=(), repr=False)

    @cached_property
    def formula(self) -> Term:
        """`local_formula` under the quantifiers and premises of `bindings`."""
        formula = self.local_formula
        for binding in reversed(self.bindings):
            has_bound_symbol = not formula.symbols.isdisjoint(binding.symbols)
            if binding.existence and has_bound_symbol:
                formula = quantify_symbols("exists", binding.symbols, make_op("and", binding.formula, formula))
            elif not binding.existence and binding.formula is not TRUE:
                formula = quantify_symbols("forall", binding.symbols, make_op("implies", binding.formula, formula))
            elif has_bound_symbol:
                formula = quantify_symbols("forall", binding.symbols, formula)
        return formula

    def close_over_bindings(self, bindings: Sequence[Binding], kind: str) -> Fact:
        """Returns this fact as it holds outside `bindings`, as a fact of this `kind`."""
        needs = (*self.dependencies, *(binding.existence for binding in bindings if binding.existence))
        return Fact(kind, self.local_formula, self.origin, self.theorem, needs, (*bindings, *self.bindings))


@dataclass(eq=False)
class Obligation:
    """The duty to prove that `formula` is defined and, unless it is assumed, true, from `facts` and `lemmas`."""

    module: Module = field(repr=False)
    index: int  # among the obligations of `module`
    theorem: str
    statement: Assume | Claim | Obtain | Block = field(repr=False)
    formula: Term
    facts: tuple[Fact, ...] = field(repr=False)
    lemmas: tuple[Fact, ...] = field(repr=False)
    bindings: tuple[Binding, ...] = field(repr=False)

    @property
    def origin(self) -> Origin:
        return self.statement.origin

    @property
    def is_step(self) -> bool:
        """Whether `formula` is claimed. Otherwise it is assumed, and only its side conditions are to be proved."""
        return isinstance(self.statement, Claim | Obtain)

    @property
    def conditions(self) -> tuple[Term, ...]:
        """The side conditions of `formula`."""
        return get_side_conditions(self.formula, self.module.strict_powers)

    @property
    def goal(self) -> Term:
        """The conjunction of the side conditions and, for a step, `formula`."""
        conjuncts = (*self.conditions, self.formula) if self.is_step else self.conditions
        return join_terms("and", conjuncts, TRUE)


@dataclass
class ModuleObligations:
    """The obligations of a module in source order, and the lemmas that its users may cite."""

    obligations: list[Obligation]
    lemmas: tuple[Fact, ...]


@dataclass(frozen=True)
class _Scope:
    """What is declared and known at one point of a module."""

    theorem: str
    facts: tuple[Fact, ...] = ()
    bindings: tuple[Binding, ...] = ()
    symbols: frozenset[Term] = frozenset()
    general_facts: tuple[Fact, ...] = ()

    def declare_symbols(self, new_symbols: Sequence[Term]) -> _Scope:
        """Returns this scope with `new_symbols`. They must be fresh, or generalising over them would be unsound."""
        declared = set(self.symbols)
        for new_symbol in new_symbols:
            if new_symbol.op != "symbol" or new_symbol in declared:
                raise RuleError("declaration", "a symbol that is not yet in scope", new_symbol)
            declared.add(new_symbol)
        return replace(self, symbols=frozenset(declared))

    def check_formula(self, formula: Term) -> None:
        """Raises `RuleError` unless `formula` is a closed formula over the symbols of this scope."""
        if formula.sort != BOOL or formula.loose or not formula.symbols <= self.symbols:
            raise RuleError("statement", "a closed formula over the symbols in scope", formula)

    def add_facts(self, facts: Sequence[Fact], *bindings: Binding) -> _Scope:
        """Returns this scope with `facts` and `bindings` appended."""
        return replace(self, facts=(*self.facts, *facts), bindings=(*self.bindings, *bindings))


def generate_obligations(module: Module) -> ModuleObligations:
    """Returns the obligations of `module`: the same objects at every call. Raises `RuleError` on a scope error."""
    memo: dict[str, ModuleObligations] = vars(module)  # the obligations refer to `module`, and are freed with it
    if "obligations" not in memo:
        generator = _ObligationGenerator(module)
        generator.visit_body(module.body, _Scope(module.name), 0)
        # `setdefault`, so that threads agree on one set of objects.
        return memo.setdefault("obligations", ModuleObligations(generator.obligations, generator.lemmas))
    return memo["obligations"]


class _ObligationGenerator:
    """Visits the statements of `module` in source order.

    Each `_visit_` method returns the scope after its statement, and the steps that the statement contributes.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self.obligations: list[Obligation] = []
        self.lemmas = tuple(dict.fromkeys(lemma for used in module.uses for lemma in generate_obligations(used).lemmas))

    def visit_body(self, body: Sequence[Statement], scope: _Scope, outer_binding_count: int) -> list[Fact]:
        """Returns the steps of `body`, closed over all but the first `outer_binding_count` bindings of `scope`."""
        exported: list[Fact] = []
        pending: list[Obligation] = []  # of assumptions, whose side conditions may use the assumptions that follow
        for statement in body:
            if not isinstance(statement, Let | Assume):
                _assign_facts(pending, scope)
                pending = []
            inner_bindings = scope.bindings[outer_binding_count:]
            steps: list[Fact] = []
            match statement:
                case Let(declared):
                    scope = scope.declare_symbols([declared]).add_facts([], Binding((declared,)))
                case Assume(formula):
                    kind = "sort" if statement.implicit else "assumption"
                    fact = self._make_hypothesis(kind, statement, formula, scope)
                    pending += fact.dependencies
                    scope = scope.add_facts([fact], Binding((), formula))
                case Claim():
                    scope, steps = self._visit_claim(statement, scope)
                case Obtain():
                    scope, steps = self._visit_obtain(statement, scope)
                case Block():
                    scope, steps = self._visit_block(statement, scope)
                case Theorem(name, theorem_body):
                    self.visit_body(theorem_body, replace(scope, theorem=name), len(scope.bindings))
            exported += [step.close_over_bindings(inner_bindings, "step") for step in steps]
        _assign_facts(pending, scope)
        return exported

    def _visit_claim(self, claim: Claim, scope: _Scope) -> tuple[_Scope, list[Fact]]:
        """Adds the obligation of `claim`. Unless it is expected to fail, it becomes a fact of `scope`."""
        scope.check_formula(claim.formula)
        obligation = self._add_obligation(claim, claim.formula, scope)
        if claim.origin.expect:
            return scope, []
        fact = Fact("step", claim.formula, claim.origin, scope.theorem, (obligation,))
        if claim.shown:
            self.lemmas += (fact.close_over_bindings(scope.bindings, "lemma"),)
        elif any(used.sort == INT for used in claim.formula.symbols):
            general_fact = fact.close_over_bindings(scope.bindings, "general")
            scope = replace(scope, general_facts=(*scope.general_facts, general_fact))
        return scope.add_facts([fact]), [fact]

    def _visit_obtain(self, obtain: Obtain, scope: _Scope) -> tuple[_Scope, list[Fact]]:
        """Adds the obligation that the symbols of `obtain` exist, and declares them in `scope`."""
        inner_scope = scope.declare_symbols(obtain.symbols)
        inner_scope.check_formula(obtain.formula)
        existence = self._add_obligation(obtain, quantify_symbols("exists", obtain.symbols, obtain.formula), scope)
        witness_fact = Fact("witness", obtain.formula, obtain.origin, scope.theorem, (existence,))
        inner_scope = inner_scope.add_facts([witness_fact], Binding(obtain.symbols, obtain.formula, existence))
        if obtain.origin.expect:
            return inner_scope, []
        return inner_scope, [Fact("step", existence.formula, obtain.origin, scope.theorem, (existence,))]

    def _visit_block(self, block: Block, scope: _Scope) -> tuple[_Scope, list[Fact]]:
        """Adds the obligations of `block`. Its steps join `scope`, closed over its symbols and its hypothesis."""
        inner_scope = scope.declare_symbols(block.symbols)
        hypotheses = []
        if block.hypothesis is not TRUE:
            hypotheses.append(self._make_hypothesis("hypothesis", block, block.hypothesis, inner_scope))
        inner_scope = inner_scope.add_facts(hypotheses, Binding(block.symbols, block.hypothesis))
        steps = self.visit_body(block.body, inner_scope, len(scope.bindings))
        return scope.add_facts(steps), steps

    def _make_hypothesis(self, kind: str, statement: Assume | Block, formula: Term, scope: _Scope) -> Fact:
        """Returns `formula` of `statement` as a fact of this `kind`, which depends on its side conditions, if any."""
        scope.check_formula(formula)
        needs: tuple[Obligation, ...] = ()
        if get_side_conditions(formula, self.module.strict_powers):
            needs = (self._add_obligation(statement, formula, scope),)
        return Fact(kind, formula, statement.origin, scope.theorem, needs)

    def _add_obligation(self, statement: Assume | Claim | Obtain | Block, formula: Term, scope: _Scope) -> Obligation:
        """Appends and returns the obligation for `formula` of `statement`, with the facts of `scope`."""
        index, lemmas = len(self.obligations), self.lemmas + scope.general_facts
        obligation = Obligation(
            self.module, index, scope.theorem, statement, formula, scope.facts, lemmas, scope.bindings
        )
        self.obligations.append(obligation)
        return obligation


def _assign_facts(obligations: Sequence[Obligation], scope: _Scope) -> None:
    """Lets each of `obligations` use all the facts of `scope`."""
    for obligation in obligations:
        obligation.facts = scope.facts
