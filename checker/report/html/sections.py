"""The data from which the template renders the section of one theorem."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from checker.driver.results import FileResult, Results, StepResult, TheoremResult
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.statements import Assume, Block, Module, Origin, Statement
from checker.kernel.terms import TRUE, Term
from checker.logic.destructors import match_relation
from checker.report.citations import format_citation
from checker.report.declarations import find_definitions, group_declarations, make_defining_equation
from checker.report.html.anchors import AnchorTable
from checker.report.html.graph import GraphLayout, Node, layout_graphs
from checker.report.outcomes import OUTCOME_MARKERS, get_outcome
from checker.report.phrases import Phrase, join_parts, make_phrase, truncate_text
from checker.syntax.printer.symbol_names import is_implicit_name

_MAX_NODE_LABEL_LENGTH = 20


@dataclass(frozen=True)
class Row:
    """A `step`, or the `heading` of a block or an assumption. A link that `is_continuation` omits its left side."""

    depth: int
    origin: Origin
    step: StepResult | None = None
    heading: Phrase = ()
    is_continuation: bool = False
    is_assumption: bool = False


@dataclass(frozen=True)
class Section:
    path: str
    module: Module
    theorem: TheoremResult
    anchor: str
    declarations: dict[str, list[Term]]
    definitions: list[Term]
    assumptions: list[Fact]
    unused_assumptions: frozenset[Fact]
    is_proved: bool
    conclusions: list[StepResult]
    rows: list[Row]
    graphs: list[GraphLayout]


def build_section(results: Results, file: FileResult, theorem: TheoremResult, anchors: AnchorTable) -> Section:
    """Returns the section of `theorem`, which is in `file` of `results`, with the ids of `anchors`."""
    assumptions = [fact for fact in theorem.assumptions if fact.kind != "sort"]
    formulas = [*(fact.formula for fact in assumptions), *(step.formula for step in theorem.steps)]
    rows = list(_generate_rows(theorem.body, {step.obligation.statement: step for step in theorem.steps}, 0))
    # The statement of the theorem already shows the leading assumptions.
    first_row_index = next((index for index, row in enumerate(rows) if not row.is_assumption), 0)
    return Section(
        path=file.path,
        module=file.module,
        theorem=theorem,
        anchor=anchors.theorem_ids[theorem],
        declarations=group_declarations(theorem.lets),
        definitions=[make_defining_equation(function) for function in find_definitions(formulas) if not function.loose],
        assumptions=assumptions,
        unused_assumptions=frozenset(theorem.unused),
        is_proved=all(step.verdict == "proved" for step in theorem.steps),
        conclusions=[step for step in theorem.steps if step.shown],
        rows=rows[first_row_index:],
        graphs=layout_graphs(_GraphBuilder(results, anchors).build_nodes(theorem)),
    )


def _generate_rows(body: Sequence[Statement], steps: dict[Statement, StepResult], depth: int) -> Iterator[Row]:
    """Yields the rows at `depth` for the assumptions and blocks of `body`, and for its statements in `steps`."""
    previous_right: Term | None = None
    for statement in body:
        origin = statement.origin
        if step := steps.get(statement):
            relation = match_relation(step.formula)
            is_continuation = relation is not None and origin.link > 0 and relation.left is previous_right
            yield Row(depth, origin, step, is_continuation=is_continuation)
            previous_right = relation.right if relation else None
        elif isinstance(statement, Assume) and not statement.implicit:
            yield Row(depth, origin, heading=make_phrase(t"Assume {statement.formula}"), is_assumption=True)
        if isinstance(statement, Block) and (inner_rows := list(_generate_rows(statement.body, steps, depth + 1))):
            yield Row(depth, origin, heading=_describe_block(statement))
            yield from inner_rows


def _describe_block(block: Block) -> Phrase:
    if not block.symbols:
        return make_phrase(t"Suppose {block.hypothesis}")
    symbols = join_parts((symbol for symbol in block.symbols if not is_implicit_name(symbol.name)), ", ")
    if block.hypothesis is TRUE:
        return make_phrase(t"For any {symbols}")
    return make_phrase(t"For any {symbols} with {block.hypothesis}")


class _GraphBuilder:
    """Builds the dependency graph of one theorem of `results`."""

    def __init__(self, results: Results, anchors: AnchorTable) -> None:
        self._results = results
        self._anchors = anchors
        self._step_nodes: dict[Obligation, Node] = {}
        self._input_nodes: dict[Fact | str, Node] = {}  # an assumption, or a lemma by name

    def build_nodes(self, theorem: TheoremResult) -> list[Node]:
        """Returns a node for each step of `theorem`. The links of a chain share one."""
        chains: list[list[StepResult]] = []
        for step in theorem.steps:
            if step.origin.link and chains:
                chains[-1].append(step)
            else:
                chains.append([step])
        return list(map(self._add_chain, chains))

    def _add_chain(self, chain: Sequence[StepResult]) -> Node:
        """Returns the new node of `chain`, with the first outcome of its links that is not `passed`."""
        outcome = next((outcome for outcome in map(get_outcome, chain) if outcome != "passed"), "passed")
        first = chain[0].obligation
        facts = self._expand_omitted_steps(fact for link in chain for fact in (*link.uses, *link.contradiction))
        dependencies = list(dict.fromkeys(filter(None, map(self._get_node, facts))))
        label = f"{OUTCOME_MARKERS[outcome]} {_format_node_label(first)}"
        node = Node(label, outcome, self._anchors.get_anchor(first), dependencies)
        self._step_nodes |= dict.fromkeys((link.obligation for link in chain), node)
        return node

    def _expand_omitted_steps(self, facts: Iterable[Fact]) -> list[Fact]:
        """Returns `facts`, and the transitive dependencies of those that are steps which the page does not show.

        The results omit a certified claim that was read from the justification of a row.
        """
        expanded = list(dict.fromkeys(facts))
        visited = set(expanded)
        for fact in expanded:  # grows during the iteration
            if fact.kind == "step" and not self._anchors.get_anchor(fact):
                omitted = self._results.decided_steps.get(fact.dependencies[0])
                new_facts = [used for used in omitted.uses if used not in visited] if omitted else []
                visited.update(new_facts)
                expanded += new_facts
        return expanded

    def _get_node(self, fact: Fact) -> Node | None:
        """Returns the node of `fact`, or None if it is implicit, a block's hypothesis, or a step with no node."""
        if fact.kind in ("step", "witness", "general"):
            return self._step_nodes.get(fact.dependencies[0])
        if fact.kind not in ("assumption", "lemma"):
            return None
        key = fact.theorem if fact.kind == "lemma" else fact
        return self._input_nodes.setdefault(
            key, Node(_format_node_label(fact), fact.kind, self._anchors.get_anchor(fact))
        )


def _format_node_label(target: Fact | Obligation) -> str:
    return truncate_text(format_citation(target), _MAX_NODE_LABEL_LENGTH)
