"""Each test runs one theory, and checks a fact that it derives and a similar one that it must not derive."""

from checker.prove.theories.vectors.definiteness import DefinitenessTheory
from checker.prove.theories.vectors.inner_products import InnerProductTheory
from checker.prove.theories.vectors.maps import VectorMapTheory
from checker.prove.theories.vectors.norms import NormTheory
from checker.prove.theories.vectors.substitution import VectorSubstitutionTheory
from tests.support.prover import get_cited_lemmas, has_fact, parse_term, saturate_branch


class TestVectorMapTheory:
    def test_squares_displacement_only_speculatively(self):
        goal, square = "<P(u), v> <= c", "||u - P(u)||^2 >= 0"
        assert has_fact(saturate_branch([VectorMapTheory], goal=goal, speculative_instances=True), square)
        assert not has_fact(saturate_branch([VectorMapTheory], goal=goal), square)


class TestVectorSubstitutionTheory:
    def test_registers_only_products_that_substitution_gives(self):
        branch = saturate_branch([VectorSubstitutionTheory], "u = 2 w", goal="<u, v> <= c")
        assert parse_term("<w, v>") in branch.atoms
        assert parse_term("<w, w>") not in branch.atoms


class TestInnerProductTheory:
    def test_bounds_only_products_of_norms_in_use(self):
        branch = saturate_branch([InnerProductTheory], goal="||u|| ||v|| <= <u, w>")
        assert has_fact(branch, "<u, v> <= ||u|| ||v||")
        assert not has_fact(branch, "<u, w> <= ||u|| ||w||")

    def test_proves_vector_nonzero_only_from_strict_product(self):
        for assumption, is_positive in (("<u, v> > 0", True), ("<u, v> >= 0", False)):
            signs = saturate_branch([InnerProductTheory], assumption, goal="x <= y").signs
            assert signs.get_atom_sign(parse_term("<u, u>")).strict == is_positive


class TestNormTheory:
    def test_relates_norm_to_its_square(self):
        branch = saturate_branch([NormTheory], goal="||u|| <= c")
        assert has_fact(branch, "||u|| ||u|| = <u, u>") and has_fact(branch, "||u|| >= 0")
        assert not has_fact(branch, "||u|| > 0")

    def test_applies_triangle_inequality_only_to_combination(self):
        branch = saturate_branch([NormTheory], goal="||u + v|| + ||u|| + ||v|| <= c")
        assert has_fact(branch, "||u + v|| <= ||u|| + ||v||")
        assert get_cited_lemmas(saturate_branch([NormTheory], goal="||u + w|| + ||u|| + ||v|| <= c")) == set()


class TestDefinitenessTheory:
    def test_derives_zero_only_from_nonpositive_norm(self):
        for bound, is_zero in (("0", True), ("c", False)):
            branch = saturate_branch([DefinitenessTheory], f"||u - v||^2 <= {bound}", goal="x <= y", basis_size=30)
            assert has_fact(branch, "u = v") == is_zero

    def test_ignores_products_that_rewrite_to_scalars(self):
        assumptions = ["<u, u> = x^2", "<u, v> = x y", "<v, v> = y^2", "||u - v||^2 <= 0"]
        assert not has_fact(saturate_branch([DefinitenessTheory], *assumptions, goal="a <= b", basis_size=30), "u = v")
