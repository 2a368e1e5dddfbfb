"""Lean accepts the normal form, every rule and every axiom, at random terms. LEAN_SEEDS=START:STOP runs more."""

import random
from fractions import Fraction
from pathlib import Path

from checker.export.lean import export_theorems
from checker.export.lean.axioms import AXIOM_THEOREMS
from checker.kernel import rules
from checker.kernel.axioms import AXIOMS
from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.replay import Derivation
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import BOOL, INT, MATRIX, REAL, VECTOR, Arrow
from checker.kernel.statements import Assume, Claim, Let, Module, Theorem
from checker.kernel.terms import FALSE, make_lambda, make_number, make_op, make_term
from tests.export.runner import SEEDS, assert_accepted, requires_lean
from tests.export.theory_terms import THEORY_AXIOMS, TheoryGenerator
from tests.support.random_terms import TermGenerator

THEORY_MODELS_PATH = Path(__file__).with_name("theory_models.lean")


class DefinitionGenerator(TermGenerator):
    def draw_lambda(self, parameters, result, depth):
        function = super().draw_lambda(parameters, result, depth)
        return make_term("lambda", function.args, function.data._replace(title=self.rng.choice(["", "max", "s"])))


def export_proofs(proofs, path):
    """Writes a theorem for each of `proofs` to `path`: its hypotheses contradict its negated conclusion."""
    theorems, refutations = [], []
    for name, (proof, *source_formulas) in proofs.items():
        negation = negate_formula(proof.conclusion)
        formulas = [*source_formulas, *(proof.hypotheses - set(map(normalize_term, source_formulas))), negation]
        lets = map(Let, sorted({symbol for formula in formulas for symbol in formula.symbols}, key=lambda s: s.name))
        theorems.append(Theorem(name, (*lets, *map(Assume, formulas), Claim(FALSE, shown=True))))
        refutations.append(rules.resolve_opposites(proof, rules.assume_formula(negation)))
    steps = [o for o in generate_obligations(Module("random", tuple(theorems))).obligations if o.is_step]
    derivations = {step: Derivation(proof, step.facts) for step, proof in zip(steps, refutations, strict=True)}
    path.write_text(export_theorems(steps, derivations), "utf-8")
    return path


def generate_normal_forms(generator):
    for i in range(24):
        formula = generator.draw_term(BOOL, 2 + i % 3)
        yield f"formula{i}", (rules.assume_formula(formula), formula)


def generate_axiom_instances(generator):
    for name, (_, sorts) in AXIOM_THEOREMS.items():
        if name in THEORY_AXIOMS:
            continue
        any_sort = generator.rng.choice([REAL, INT, VECTOR, MATRIX])
        result = generator.rng.choice([BOOL, REAL, INT, VECTOR])
        sorts = {
            "congruence": (any_sort, any_sort, Arrow((any_sort,), result)),
            "norm": (VECTOR,),
            "definite": (VECTOR,),
            "extensional": (MATRIX,),
            "conditional": (BOOL, any_sort, any_sort),
            "sum_empty": (INT, INT, Arrow((INT,), any_sort)),
            "sum_last": (INT, INT, Arrow((INT,), any_sort)),
        }.get(name, sorts)
        values = [generator.draw_index() if sort == INT else generator.draw_term(sort, 1) for sort in sorts]
        if name == "exp_taylor":
            values[1] = make_number(generator.rng.choice([1, 3, 7]))
        if name == "mean_value":
            for index in range(4):
                values[2] = make_lambda(generator.draw_elementary_function(3), REAL)
                yield f"derivative{index}", (rules.instantiate_axiom(name, values),)
        yield f"axiom_{name}", (rules.instantiate_axiom(name, values),)


def assume_literal(generator, op, sort):
    while (
        fact := rules.assume_formula(make_op(op, generator.draw_term(sort, 1), generator.draw_term(sort, 0)))
    ).conclusion.op != op:
        pass
    return fact


def assume_quantified(generator, op, sort):
    while (fact := rules.assume_formula(make_op(op, generator.draw_lambda([sort], BOOL, 2)))).conclusion.op != op:
        pass
    return fact


def generate_rule_instances(generator):
    for i, sort in enumerate([INT, REAL, VECTOR, MATRIX, Arrow((INT,), REAL)]):
        yield (
            f"instantiate{i}",
            (rules.instantiate_universal(assume_quantified(generator, "forall", sort), generator.draw_term(sort, 2)),),
        )
    positive, nonneg = (
        assume_literal(generator, "gt", generator.rng.choice([INT, REAL])),
        assume_literal(generator, "ge", REAL),
    )
    squares = (Fraction(2, 3), [positive, nonneg], [generator.draw_term(REAL, 1), generator.draw_term(VECTOR, 0)])
    for sort in (INT, REAL, VECTOR):
        multiple = (assume_literal(generator, "eq", sort), generator.draw_term(sort, 1))
        yield (
            f"combine_{sort}",
            (rules.combine_facts([squares, (3, [positive], [])][: generator.rng.randint(1, 2)], [multiple]),),
        )
    for side, factor in [
        (INT, INT),
        (REAL, VECTOR),
        (VECTOR, REAL),
        (VECTOR, MATRIX),
        (MATRIX, VECTOR),
        (MATRIX, MATRIX),
        (REAL, MATRIX),
        (MATRIX, INT),
    ]:
        multiples = [
            (assume_literal(generator, "eq", side), generator.draw_term(factor, 0))
            for _ in range(generator.rng.randint(1, 2))
        ]
        yield f"multiple_{side}_{factor}", (rules.combine_facts([], multiples),)


def generate_theory_proofs(generator):
    for index in range(12):
        formula = generator.draw_formula(1 + index % 3)
        yield f"formula{index}", (rules.assume_formula(formula), formula)
    for index, (name, arguments) in enumerate(generator.draw_axiom_instances()):
        yield f"axiom{index}_{name}", (rules.instantiate_axiom(name, arguments),)


@requires_lean
def test_lean_accepts_spaces_expectations_and_their_models(tmp_path):
    for seed in SEEDS:
        proofs = dict(generate_theory_proofs(TheoryGenerator(random.Random(seed))))
        path = export_proofs(proofs, tmp_path / f"{seed}.lean")
        path.write_text(path.read_text("utf-8") + THEORY_MODELS_PATH.read_text("utf-8"), "utf-8")
        assert assert_accepted(path).accepted == {*proofs, "line_has_dimension", "unequal_weights"}


def test_only_documented_axioms_lack_a_theorem():
    assert AXIOMS.keys() - AXIOM_THEOREMS.keys() == {"null_set", "quadratic_remainder"}


@requires_lean
def test_lean_accepts_random_formulas_axioms_and_rules(tmp_path):
    for seed in SEEDS:
        generator = DefinitionGenerator(random.Random(seed))
        proofs = dict(
            [
                *generate_normal_forms(generator),
                *generate_axiom_instances(generator),
                *generate_rule_instances(generator),
            ]
        )
        assert len(assert_accepted(export_proofs(proofs, tmp_path / f"{seed}.lean")).accepted) == len(proofs)
