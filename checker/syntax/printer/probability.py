"""The notation of probability. A random value is printed without its outcome wherever that is unambiguous."""

from collections.abc import Sequence

from checker.kernel.operators import RELATIONS
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, PARTITION, Arrow
from checker.kernel.terms import ONE, Term, abstract_symbols, apply_lambda, iter_subterms, make_op, make_symbol
from checker.logic.binders import open_binder
from checker.logic.destructors import get_bound_sort, is_redex, is_symbol_application
from checker.logic.traversal import rewrite_top_down
from checker.syntax.printer.builder_protocol import Builder, build_call, build_comprehension, build_infix
from checker.syntax.printer.functions import EXPECTATION_NOTATION, PROBABILITY_NOTATION
from checker.syntax.printer.layout import CommaList, Identifier, Layout, Numeral, Operand, Precedence, Template
from checker.syntax.printer.sorts import build_sort
from checker.theories.names import add_suffix
from checker.theories.notions import Notion
from checker.theories.probability import OUTCOME, is_outcome_binder, is_random, match_partition


def has_one_outcome(function: Term) -> bool:
    """Return whether exactly one parameter of `function` is an outcome, as in a random value."""
    return isinstance(function.sort, Arrow) and function.sort.parameters.count(OUTCOME_SORT) == 1


def needs_outcome_name(formula: Term) -> bool:
    """Return whether `formula` relates OUTCOME to another outcome, so that it must have a name."""
    return any(
        OUTCOME_SORT in part.data.sorts
        if part.op == "lambda"
        else OUTCOME in part.args and not has_one_outcome(part.args[0])
        for part in iter_subterms(formula)
        if is_random(part) and (part.op == "lambda" or is_symbol_application(part))
    )


def build_almost_sure(builder: Builder, formula: Term) -> Layout:
    """Return that the random `formula` holds at every outcome. That goes unsaid if it is what the language reads."""
    if not builder.is_pointwise and _is_read_by_relation(formula):
        return builder.build_term(formula)
    was_pointwise, builder.is_pointwise = builder.is_pointwise, True
    layout = build_call(builder, "almost_surely", builder.build_term(formula))
    builder.is_pointwise = was_pointwise
    return layout


def _is_read_by_relation(formula: Term) -> bool:
    """Return whether `formula` holds at every outcome exactly if it holds with each relation read almost surely."""
    operands = [operand for operand in formula.args if is_random(operand)]
    match formula.op:
        case "and":
            return all(map(_is_read_by_relation, operands))
        case "or" | "implies" if len(operands) == 1 and (formula.op == "or" or not is_random(formula.args[0])):
            return _is_read_by_relation(operands[0])
        case "forall" if not is_outcome_binder(formula):
            return _is_read_by_relation(formula.args[0].args[0])
    return not operands or formula.op in (*RELATIONS, "apply")


def build_expectation(builder: Builder, term: Term) -> Layout:
    """Return the layout of `term`, which is an `expectation` or a `conditional_expectation`."""
    *condition, function = term.args
    given = _build_partition(builder, condition[0]) if condition else None
    return _apply_outcome(builder, _build_mean(builder, function, given), condition[1:])


def build_probability_notion(builder: Builder, notion: Notion) -> Layout | None:
    """Return the layout of a use of `notion`, or None if that is no notion of probability."""
    match notion:
        case ("event_expectation", [value, event]):
            return _build_mean(builder, value, Operand(builder.build_term(event), Precedence.IFF))
        case ("covariance", [left, right, *condition]):
            values = [builder.build_operand(value, Precedence.SUM) for value in dict.fromkeys([left, right])]
            arguments = _append_condition(builder, values, condition[:1])
            layout = build_call(builder, "Var" if left is right else "Cov", arguments)
            return _apply_outcome(builder, layout, condition[1:])
        case ("measurable", [subject, given]):
            return build_call(builder, "measurable", _build_group(builder, subject), _build_partition(builder, given))
        case ("independent", [left, right, given]):
            groups = [_build_group(builder, left), _build_group(builder, right)]
            return build_call(builder, "independent", _append_condition(builder, groups, _omit_trivial(given)))
        case ("mutually_independent", [guard, family, given]):
            members = [_build_family(builder, guard, family)]
            return build_call(builder, "independent", _append_condition(builder, members, _omit_trivial(given)))
        case ("uniform", [value, lower, upper, *given]):
            bounds = Template("range", tuple(builder.build_sides([lower, upper])))
            operands: list[Layout] = [builder.build_operand(value, Precedence.SUM), bounds]
            return build_call(builder, "uniform", _append_condition(builder, operands, given))
    return None


def _build_mean(builder: Builder, function: Term, given: Layout | None) -> Layout:
    """Return the expectation of `function`, a function of the outcome, under the condition `given`."""
    is_ambient = function.op == "lambda" and not function.data.title and not is_random(function)
    if is_ambient and function.args[0].op == "mask" and function.args[0].args[1] is ONE:
        event, _ = apply_lambda(function, OUTCOME).args
        notation, argument = (
            PROBABILITY_NOTATION,
            builder.build_operand(event, Precedence.IFF if given else Precedence.LOWEST),
        )
    else:
        minimum = Precedence.SUM if given else Precedence.LOWEST
        notation, argument = EXPECTATION_NOTATION, builder.build_operand(function, minimum)
    return build_call(builder, notation, build_infix(argument, "given", given) if given else argument)


def _apply_outcome(builder: Builder, layout: Layout, outcomes: list[Term]) -> Layout:
    """Return the random value `layout` at the one element of `outcomes`, if there is one and it is not OUTCOME."""
    return builder.apply_arguments(layout, [outcome for outcome in outcomes if outcome is not OUTCOME])


def _omit_trivial(partition: Term) -> list[Term]:
    return [partition] if is_random(partition) or match_partition(partition) else []


def _append_condition(builder: Builder, arguments: Sequence[Layout], partitions: list[Term]) -> Layout:
    """Return the list `arguments`, followed by a bar and the one element of `partitions` if there is one."""
    layout = CommaList(tuple(arguments))
    return build_infix(layout, "given", _build_partition(builder, partitions[0])) if partitions else layout


def _build_partition(builder: Builder, partition: Term) -> CommaList:
    """Return the sources that generate `partition`. A constant generates the trivial one."""
    reduced = rewrite_top_down(partition, lambda part, _: _reduce_partition(part))
    sources = [partition] if is_random(partition) else match_partition(reduced)
    return CommaList(tuple(_build_source(builder, source) for source in sources) or (Numeral("0"),))


def _build_source(builder: Builder, source: Term) -> Layout:
    """Return the random value, formula or sigma-algebra `source` as it follows the bar of a condition."""
    if source.sort == BOOL:  # it would be read as an event, so its indicator stands for it
        return builder.build_operand(make_op("mask", source, 1), Precedence.SUM)
    if source.sort == PARTITION and source.op == "lambda" and (family := _match_family(source)):
        return Template("group", (_build_family(builder, *family),))
    return builder.build_operand(source, Precedence.SUM)


def _match_family(partition: Term) -> tuple[Term, Term] | None:
    """Return the arguments of `_build_family` if the lambda `partition` is generated by a family of random values."""
    outcomes = [make_symbol(f"#cell{index}", OUTCOME_SORT) for index in range(2)]
    formula = apply_lambda(partition, *outcomes)
    if is_random(partition) or formula.op != "forall" or get_bound_sort(formula) != INT:
        return None
    index, body = open_binder(formula, add_suffix("j", "family"))
    if body.op != "implies" or not body.args[0].symbols.isdisjoint(outcomes):
        return None
    match match_partition(abstract_symbols(outcomes, body.args[1])):
        case [value] if value.sort != PARTITION:
            return abstract_symbols([index], body.args[0]), abstract_symbols([index, OUTCOME], value)
    return None


def _reduce_partition(term: Term) -> Term | None:
    """Return the body of the partition that `term` applies, or None if it applies no lambda of that sort."""
    if is_redex(term) and term.args[0].sort == PARTITION and not term.args[0].data.title:
        return apply_lambda(*term.args)
    return None


def _build_group(builder: Builder, partition: Term) -> Layout:
    """Return the sources of `partition` as one argument."""
    sources = _build_partition(builder, partition)
    return sources if len(sources.items) == 1 else Template("group", (sources,))


def _build_family(builder: Builder, guard: Term, family: Term) -> Layout:
    """Return `family`, a function of an index and the outcome, at the indices that satisfy the lambda `guard`."""
    (index,), test = builder.names.open_binder(guard)
    domain = builder.build_guard_domain(index, test)
    condition = None if domain else builder.build_operand(test, Precedence.IFF)
    name = Identifier(builder.names.get_name(index))
    member = builder.build_operand(apply_lambda(family, index, OUTCOME), Precedence.SUM)
    builder.names.release_names([index])
    return build_comprehension(member, name, domain or build_sort(index.sort), condition)
