"""Which facts a step may use, which it exports from its scope, and which derivations of it are accepted."""

import pytest

from checker.kernel.errors import KernelError
from checker.kernel.normal import normalize_term
from checker.kernel.replay import Derivation, ProofRegistry
from checker.kernel.rules import assume_formula, discharge_negation, resolve_opposites, trust_oracle
from checker.kernel.scopes import Fact, Obligation, generate_obligations
from checker.kernel.sorts import INT, REAL
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain, Origin, Theorem
from checker.kernel.terms import INDEX, ONE, make_op, make_symbol, quantify_symbols
from tests.support.rule_errors import assert_rule_error

x, y = make_symbol("x", REAL), make_symbol("y", REAL)
POSITIVE, ABOVE, NONZERO = make_op("gt", x, 0), make_op("gt", y, x), make_op("ne", x, 0)
RECIPROCAL_POSITIVE = make_op("gt", ONE / x, 0)


def get_obligations(*body, uses=()) -> list[Obligation]:
    return generate_obligations(Module("test", body, uses)).obligations


def get_exported_facts(*body):
    """Returns the normal forms of the facts in scope after the statements `body`, which may mention x."""
    return [normalize_term(fact.formula) for fact in get_obligations(Let(x), *body, Claim(POSITIVE))[-1].facts]


def cite_fact(fact):
    return Derivation(assume_formula(fact.formula), (fact,))


@pytest.mark.parametrize(
    "body",
    [
        (Let(x), Let(x)),
        (Let(x + 1),),
        (Let(x), Block((), (x,))),
        (Block((), (x, x)),),
        (Let(x), Obtain((x,), POSITIVE)),
        (Claim(POSITIVE),),
        (Assume(POSITIVE), Let(x)),
        (Obtain((y,), ABOVE),),
        (Block((), (), POSITIVE),),
        (Block((Let(x),)), Claim(POSITIVE)),
        (Theorem("t", (Let(x),)), Claim(POSITIVE)),
        (Obtain((x,), POSITIVE), Let(x)),
        (Let(x), Claim(x)),
        (Claim(make_op("ge", INDEX, 0)),),
    ],
)
def test_rejects_redeclared_or_undeclared_symbol(body):
    with pytest.raises(KernelError, match="^(declaration|statement): expected"):
        get_obligations(*body)


def test_step_has_only_preceding_facts():
    first, second = get_obligations(Let(x), Claim(NONZERO), Assume(POSITIVE), Claim(NONZERO))
    assert first.facts == ()
    assert [fact.formula for fact in second.facts] == [NONZERO, POSITIVE]


def test_block_exports_steps_under_its_hypotheses():
    implication = normalize_term(make_op("implies", POSITIVE, NONZERO))
    assert get_exported_facts(Block((Claim(NONZERO),), (), POSITIVE)) == [implication]
    assert get_exported_facts(Block((Assume(POSITIVE), Claim(NONZERO)))) == [implication]
    assert get_exported_facts(Block((Block((Claim(NONZERO),)),), (), POSITIVE)) == [implication]


def test_for_block_exports_universal_steps():
    assert get_exported_facts(Block((Claim(ABOVE),), (y,))) == [normalize_term(quantify_symbols("forall", [y], ABOVE))]
    guarded = quantify_symbols("forall", [y], make_op("implies", ABOVE, POSITIVE))
    assert get_exported_facts(Block((Claim(POSITIVE),), (y,), ABOVE)) == [normalize_term(guarded)]


def test_obtained_symbol_is_exported_under_exists():
    small = make_op("lt", y, 9)
    exists = [normalize_term(quantify_symbols("exists", [y], body)) for body in (ABOVE, make_op("and", ABOVE, small))]
    assert get_exported_facts(Block((Obtain((y,), ABOVE), Claim(small)))) == exists


def test_expected_failure_and_other_theorem_export_no_fact():
    assert get_exported_facts(Claim(POSITIVE, Origin(expect="refuted"))) == []
    assert get_exported_facts(Theorem("t", (Assume(POSITIVE), Claim(NONZERO)))) == []


def test_lemma_keeps_its_assumptions_and_depends_on_its_proof():
    used = Module("used", (Theorem("t", (Let(x), Assume(POSITIVE), Claim(POSITIVE), Claim(NONZERO, shown=True))),))
    [user] = get_obligations(Let(y), Claim(make_op("eq", y, y)), uses=(used,))
    [lemma] = user.lemmas
    assert normalize_term(lemma.formula) is normalize_term(
        quantify_symbols("forall", [x], make_op("implies", POSITIVE, NONZERO))
    )
    assert lemma.dependencies == (generate_obligations(used).obligations[1],)
    assert lemma.dependencies[0].lemmas == ()


def test_step_about_integer_is_generalised_with_its_assumptions():
    k = make_symbol("k", INT)
    large, positive = make_op("ge", k, 5), make_op("gt", k, 0)
    first, second = get_obligations(Let(k), Assume(large), Claim(positive), Claim(large))
    [general] = second.lemmas
    assert normalize_term(general.formula) is normalize_term(
        quantify_symbols("forall", [k], make_op("implies", large, positive))
    )
    assert (first.lemmas, general.dependencies) == ((), (first,))


def test_goal_includes_side_conditions():
    assumption, step = get_obligations(Let(x), Assume(RECIPROCAL_POSITIVE), Claim(RECIPROCAL_POSITIVE))
    assert normalize_term(assumption.goal) is normalize_term(NONZERO)
    assert normalize_term(step.goal) is normalize_term(make_op("and", NONZERO, RECIPROCAL_POSITIVE))


def test_side_conditions_use_later_assumptions_only_up_to_the_next_step():
    assumption, _ = get_obligations(
        Let(x), Assume(RECIPROCAL_POSITIVE), Assume(NONZERO), Claim(POSITIVE), Assume(POSITIVE)
    )
    assert [fact.formula for fact in assumption.facts] == [RECIPROCAL_POSITIVE, NONZERO]


def test_registry_accepts_proof_from_facts_in_scope():
    first, second = get_obligations(Let(x), Assume(POSITIVE), Claim(POSITIVE), Claim(POSITIVE))
    registry = ProofRegistry()
    assert registry.accept_derivation(first, cite_fact(first.facts[0]))
    assert registry.accept_derivation(second, cite_fact(second.facts[1]))


@pytest.mark.parametrize(
    ("make_derivation", "rule", "expected", "actual"),
    [
        (lambda facts: cite_fact(facts[0]), "conclusion", POSITIVE, NONZERO),
        (lambda _: cite_fact(Fact("assumption", POSITIVE, Origin(), "test")), "scope", "in scope", POSITIVE),
        (lambda facts: Derivation(assume_formula(POSITIVE), facts), "hypotheses", "a fact supplies", POSITIVE),
    ],
)
def test_registry_rejects_invalid_derivation(make_derivation, rule, expected, actual):
    [step] = get_obligations(Let(x), Assume(NONZERO), Claim(POSITIVE))
    registry = ProofRegistry()
    assert_rule_error(lambda: registry.accept_derivation(step, make_derivation(step.facts)), rule, expected, actual)
    assert not registry.certified


@pytest.mark.parametrize(
    "earlier",
    [
        Claim(POSITIVE),
        Block((Claim(POSITIVE),)),
        Assume(RECIPROCAL_POSITIVE),
        Obtain((y,), ABOVE),
    ],
)
def test_registry_rejects_unproved_dependency(earlier):
    step = get_obligations(Let(x), Assume(POSITIVE), earlier, Claim(POSITIVE))[-1]
    with pytest.raises(KernelError, match="dependencies: expected only steps that are proved before"):
        ProofRegistry().accept_derivation(step, Derivation(assume_formula(POSITIVE), step.facts))


def test_fact_about_obtained_symbol_depends_on_its_existence():
    existence, inside, after = get_obligations(Let(x), Block((Obtain((y,), ABOVE), Claim(ABOVE))), Claim(POSITIVE))
    assert set(after.facts[-1].dependencies) == {existence, inside}


def test_assumption_cannot_prove_its_own_side_conditions():
    [assumption] = get_obligations(Let(x), Assume(RECIPROCAL_POSITIVE))
    proof = discharge_negation(NONZERO, trust_oracle("z3", [assume_formula(RECIPROCAL_POSITIVE)]))
    with pytest.raises(KernelError, match="dependencies: expected only steps that are proved before"):
        ProofRegistry().accept_derivation(assumption, Derivation(proof, assumption.facts))


def test_step_that_depends_on_oracle_is_not_certified():
    first, second = get_obligations(Let(x), Claim(POSITIVE), Claim(POSITIVE))
    registry = ProofRegistry()
    assert not registry.accept_derivation(first, Derivation(discharge_negation(POSITIVE, trust_oracle("z3", [])), ()))
    dependent_proof = discharge_negation(
        POSITIVE, resolve_opposites(assume_formula(POSITIVE), assume_formula(make_op("not", POSITIVE)))
    )
    assert not registry.accept_derivation(second, Derivation(dependent_proof, second.facts))
