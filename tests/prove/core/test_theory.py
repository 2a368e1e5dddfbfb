import pytest

from checker.prove.core.saturation import MAX_PASSES, saturate_round
from checker.prove.core.theory import Phase, Theory, TheorySet, get_theories
from tests.support.prover import make_branch, parse_term, saturate_branch


def make_recording_theory(calls, label, operators=(), phase=Phase.RELATION):
    """Returns a theory that appends (`label`, atom or None) to `calls` whenever one of its hooks is called."""

    class RecordingTheory(Theory):
        def instantiate_axioms(self, branch, atom, generation):
            calls.append((label, atom))

        def propagate(self, branch):
            calls.append((label, None))

    RecordingTheory.operators, RecordingTheory.phase = operators, phase
    return RecordingTheory


def test_passes_each_active_atom_once():
    calls = []
    theory = make_recording_theory(calls, "exp", ("exp",))
    branch = saturate_branch([theory], goal="exp(x) >= h(exp(y))")
    saturate_round(branch, 2)
    assert [atom for _, atom in calls if atom] == [parse_term("exp(x)")]


def test_skips_theory_without_its_operators():
    calls = []
    saturate_branch([make_recording_theory(calls, "exp", ("exp",))], goal="x >= y")
    assert calls == []


def test_runs_phases_in_order():
    calls = []
    saturate_branch([make_recording_theory(calls, phase, phase=phase) for phase in reversed(Phase)], goal="x >= y")
    assert [phase for phase, _ in calls] == [Phase.ROUND, Phase.SUBSTITUTION, Phase.INSTANTIATION, Phase.RELATION]


def test_skips_relation_phase_for_sign_queries():
    calls = []
    branch = make_branch([make_recording_theory(calls, phase, phase=phase) for phase in Phase], goal="x >= y")
    branch.restrict_to_signs()
    saturate_round(branch, 1)
    assert [phase for phase, _ in calls] == [Phase.ROUND, Phase.SUBSTITUTION, Phase.INSTANTIATION]


def test_stops_theory_without_fixpoint():
    class DivergingTheory(Theory):
        phase = Phase.RELATION

        def propagate(self, branch):
            branch.activate_atoms(branch.context.make_fresh_symbol("z", "real"), 0)

    assert len(saturate_branch([DivergingTheory], goal="x >= 0").active_atoms) == 1 + MAX_PASSES


def test_fork_copies_theory_state():
    parent = make_branch([Theory])
    parent_rules = get_theories(parent).get_theory(Theory).applied_rules
    parent_rules.add_if_new("before")
    child_rules = get_theories(parent.fork()).get_theory(Theory).applied_rules
    assert not child_rules.add_if_new("before")
    assert child_rules.add_if_new("after")
    assert parent_rules.add_if_new("after")


def test_rejects_undeclared_lemma():
    with pytest.raises(LookupError, match="'exp_positive' is not in Theory.required_lemmas"):
        Theory().cite_lemma(make_branch([]), "exp_positive", parse_term("x"))


def test_rejects_propagate_without_phase():
    with pytest.raises(TypeError, match="sets no phase"):
        TheorySet((make_recording_theory([], "no phase", phase=None),))
