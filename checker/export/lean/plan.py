"""Decides which theorems an export contains, in what order, and which steps each proves and concludes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from checker.kernel.replay import Derivation
from checker.kernel.scopes import Binding, Fact, Obligation, generate_obligations
from checker.kernel.statements import Block, Claim, Module, Statement, Theorem

DERIVED_FACT_KINDS = ("step", "lemma", "general")  # facts of the other kinds are hypotheses

type Derivations = Mapping[Obligation, Derivation]


@dataclass(frozen=True, eq=False)
class TheoremPlan:
    """One Lean theorem, whose parameters are `header`.

    `steps` include those outside the theorem that it depends on and cannot cite. One of `general_steps` is needed at
    all values of its symbols, so it must not depend on the parameters.
    """

    name: str
    title: str
    header: tuple[Binding, ...]
    steps: tuple[Obligation, ...]
    general_steps: frozenset[Obligation]
    conclusions: tuple[Obligation, ...]

    def close_conclusion(self, step: Obligation) -> Fact:
        """Returns the conclusion `step`, closed over its bindings beyond `header`."""
        fact = Fact("step", step.formula, step.origin, step.theorem, (step,))
        return fact.close_over_bindings(step.bindings[len(self.header) :], "step")


class _SourceTheorem(NamedTuple):
    name: str
    title: str
    steps: list[Obligation]


def plan_theorems(selected_steps: Sequence[Obligation], derivations: Derivations) -> list[TheoremPlan]:
    """Returns the theorems of `selected_steps`, each after those that it cites in `derivations`."""
    modules = _sort_modules(step.module for step in selected_steps)
    theorems = [theorem for module in modules for theorem in _split_theorems(module)]
    theorem_indices = {step: index for index, theorem in enumerate(theorems) for step in theorem.steps}
    selected, cited_steps = set(selected_steps), set[Obligation]()
    plans = []
    for index, (name, title, steps) in reversed(list(enumerate(theorems))):
        own_steps = [step for step in steps if step in selected]
        shown = {step for step in own_steps if isinstance(step.statement, Claim) and step.statement.shown}
        shown = shown or set(own_steps)
        conclusions = tuple(step for step in steps if step in cited_steps or step in shown)
        if not conclusions:
            continue

        def is_citable(fact: Fact, index: int = index) -> bool:
            return fact.kind == "lemma" and theorem_indices[fact.dependencies[0]] < index

        existences = [binding.existence for step in conclusions for binding in step.bindings if binding.existence]
        proved_steps, facts = _collect_dependencies([*own_steps, *conclusions, *existences], derivations, is_citable)
        cited_steps.update(fact.dependencies[0] for fact in facts if is_citable(fact))
        general_roots = [
            step for fact in facts if fact.kind != "step" and not is_citable(fact) for step in fact.dependencies
        ]
        general_steps, _ = _collect_dependencies(general_roots, derivations, is_citable)
        ordered_steps = tuple(sorted(proved_steps, key=lambda step: step.index))
        header = _find_common_bindings(conclusions)
        plans.append(TheoremPlan(name, title, header, ordered_steps, frozenset(general_steps), conclusions))
    return plans[::-1]


def _collect_dependencies(
    roots: Iterable[Obligation], derivations: Derivations, is_citable: Callable[[Fact], bool]
) -> tuple[set[Obligation], list[Fact]]:
    """Returns `roots` with their transitive dependencies, and the derived facts that those use.

    The steps behind a fact that `is_citable` are not included.
    """
    steps: set[Obligation] = set()
    facts: list[Fact] = []
    stack = list(roots)
    while stack:
        if (step := stack.pop()) in steps:
            continue
        steps.add(step)
        if step in derivations:
            used_facts = [fact for fact in derivations[step].uses if fact.kind in DERIVED_FACT_KINDS]
            facts += used_facts
            stack += [dependency for fact in used_facts if not is_citable(fact) for dependency in fact.dependencies]
    return steps, facts


def _find_common_bindings(steps: Sequence[Obligation]) -> tuple[Binding, ...]:
    """Returns the common prefix of the bindings of `steps`, up to the first `obtain`."""
    common = []
    for binding, *others in zip(*(step.bindings for step in steps), strict=False):
        if binding.existence or any(other is not binding for other in others):
            break
        common.append(binding)
    return tuple(common)


def _sort_modules(roots: Iterable[Module]) -> list[Module]:
    """Returns `roots` and the modules that they use, in dependency order."""
    ordered: dict[Module, None] = {}

    def visit_module(module: Module) -> None:
        if module not in ordered:
            for used in module.uses:
                visit_module(used)
            ordered[module] = None

    for root in roots:
        visit_module(root)
    return list(ordered)


def _split_theorems(module: Module) -> list[_SourceTheorem]:
    """Returns the theorems of `module`. The steps outside any theorem form the last, since they may cite the others."""
    steps = {step.statement: step for step in generate_obligations(module).obligations if step.is_step}
    theorems = [each for each in _iterate_statements(module.body, (Block, Theorem)) if isinstance(each, Theorem)]
    source_theorems = []
    for theorem in [*theorems, Theorem(module.name, module.body)]:
        own_steps = [steps[each] for each in _iterate_statements(theorem.body, (Block,)) if each in steps]
        source_theorems.append(_SourceTheorem(theorem.name, theorem.title, own_steps))
    return source_theorems


def _iterate_statements(
    body: Sequence[Statement], containers: tuple[type[Block | Theorem], ...]
) -> Iterator[Statement]:
    """Yields the statements of `body` in pre-order, and enters only instances of `containers`."""
    for statement in body:
        yield statement
        if isinstance(statement, containers):
            yield from _iterate_statements(statement.body, containers)
