import pytest

from checker.kernel.sorts import INT
from checker.kernel.terms import iter_subterms, make_op, make_symbol
from checker.syntax import Loader
from checker.theories.coordinates import make_coordinate, make_entry
from checker.theories.norms import is_norm_symbol, match_norm_assumption
from checker.theories.spaces import Space, match_dimension_assumption

DECLARATIONS = """
let m, n, k : nat, x, z : vector(n), y : vector(m), A : matrix(m, n), B : matrix(n, m), M : matrix(n, n)
let w : nat -> vector(n); let f : vector(n) -> real; let C : set(n); let a, p, lambda : real; let u : vector
"""
ROWS, COLUMNS = (Space(name, make_symbol(name, INT)) for name in "mn")


def get_dimension_names(obligation):
    return [space.name for fact in obligation.facts if (space := match_dimension_assumption(fact.formula))]


def test_brackets_select_coordinates(notation):
    index = make_symbol("k", INT)
    coordinate = make_coordinate(COLUMNS, make_symbol("x", "vector(n)"), index)
    entry = make_entry(ROWS, COLUMNS, make_symbol("A", "matrix(m, n)"), index, index + 1)
    assert notation.parse_formula("x[k] = A[k, k + 1]") is make_op("eq", coordinate, entry)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("trace(I - A B) = 0", "trace(identity(m) - A B) = 0"),
        ("trace(2 (I - a I) - B A) = 0", "trace(2 (1 - a) identity(n) - B A) = 0"),
        ("(M + lambda I)^(-1) x = 0", r"(M + lambda I_n)^{-1} x = \mathbf{0}"),
        ("I A I x = y", "A x = y"),
        ("x^T I z = <0, x>", "<x, z> = 0"),
        ("(2 I)^(-1) x = z", "(2 identity(n))^(-1) x = z"),
        ("A = 0", "A = 0 A"),
        ("y x^T z = y", "(y x^T) z = y"),
        ("M^(-2) = M^{-T}", "M^(-1) M^(-1) = (M^(-1))^T"),
        ("x_k^2 = w_{k,1}", "x[k]^2 = w(k)[1]"),
        ("A_{k,1} = (A x)_k", "A[k, 1] = (A x)[k]"),
        (r"A_{12} = (M^{-\top})_{k1}", "A[1, 2] = (M^(-1))[1, k]"),
        ("A x[1] = A", "x[1] A = A"),
        ("A[x + z] = y", "A (x + z) = y"),
        ("x[a]_+ = z", "max(a, 0) x = z"),
        ("[a] = 1", "a = 1"),
        ("[[1, 2], [3, a]] [1, 0] = [1, 3]", r"\begin{pmatrix} 1 & 2 \\ 3 & a \end{pmatrix} [1, 0] = [1, 3]"),
        ("vector(x[i] for i in 1..n) = a x ⊙ z", "vector(x[j] for j in 1..n) = a hadamard(x, z)"),
        ("‖x‖_∞ = ‖x‖₁", r"||x||_inf = \|x\|_{\ell_1}"),
        ("||A|| = ||A||_2", "||A||_op = ||A||_op"),
        ("lambda_min(M) = lambda", r"\lambda_{\min}(M) = \lambda"),
        ("M ≻ 0", "pd(M)"),
        ("a I ⪯ M", "psd(M - a identity(n))"),
        ("convex(f)", "forall s, t in vector(n): f(t) - f(s) - <grad f(s), t - s> >= 0"),
        ("proj(C, x) in C", r"\Pi_C(x) \in C"),
        ("forall v in vector(n + 1): v = ones(1 + n)", "forall v in vector(2 n + 1 - n): v = ones(n + 1)"),
    ],
)
def test_equivalent_spellings(notation, first, second):
    assert notation.have_same_meaning(first, second)


@pytest.mark.parametrize(
    ("text", "fragments"),
    [
        ("step x + y = x", ["vector(n)", "vector(m)"]),
        ("step x = u", ["vector(n)", "vector (`u`)"]),
        ("step <x, y> = 0", ["vector(n)", "vector(m)"]),
        ("step A y = y", ["matrix(m, n)", "vector(m)"]),
        ("step A A = A", ["matrix(m, n)", "cannot multiply"]),
        ("step A = I", ["matrix(m, n)", "`I`"]),
        ("step f(y) = 0", ["vector(n)", "vector(m)"]),
        ("step y in C", ["vector(n)", "vector(m)"]),
        ("step x ⊙ y = x", ["vector(n)", "vector(m)"]),
        ("step psd(A)", ["matrix(m, m)", "matrix(m, n)"]),
        ("step A ⪰ 0", ["square"]),
        ("step trace(A) = 0", ["square"]),
        ("step A^(-1) = B", ["square"]),
        ("step M^k = M", ["numeral"]),
        ("step trace(I) = 1", ["identity(d)"]),
        ("step u[1] = 0", ["coordinate"]),
        ("step ||u||_1 = 0", ["needs a dimension"]),
        ("step x[1, 2] = 0", ["one index"]),
        ("step x[a] = 0", ["must be an int"]),
        ("step x(k) = x", ["coordinate"]),
        ("step M_{1,2}^{-1} = 0", ["ambiguous"]),
        ("step x_k^T z = z", ["ambiguous"]),
        ("step M x ⊙ z = z", ["ambiguous"]),
        ("step ||x||_k = 0", ["ambiguous"]),
        ("step ||x||_0 = 0", ["not known"]),
        ("step ||A||_1 = 0", ["norms of a matrix"]),
        ("step ||x||_* = 0", ["let ||.|| : norm"]),
        ("step w_{1:k} = x", ["1:T"]),
        ("step [[1, 2], [3]] = 0", ["2 and 1"]),
        pytest.param(f"step [{'0, ' * 1000}0] = 0", ["more than 1,000"], id="long literal"),
        ("let v : vector(a)", ["real (`a`)"]),
        ("let v : vector(0)", ["at least 1"]),
        ("let v : matrix(n)", ["2 arguments"]),
        ("step forall n in nat: ones(n) = 0", ["`n` is bound"]),
        ("step ones(d) = 0 for d in nat", ["`d` is bound"]),
        ("step sum(||ones(i)|| for i in 1..n) = 0", ["`let` declares"]),
        ("define h(n : nat, v : vector(n)) = ||v||", ["`n` is bound"]),
        ("obtain d : nat, v : vector(d) with true", ["`d` is bound"]),
        ("obtain d : nat with d = 0\nlet v : vector(d)", ["`let` declares"]),
        ("for d in nat, v in vector(d):", ["`d` is bound"]),
    ],
)
def test_rejects_invalid_statement(notation, text, fragments):
    message = notation.get_error_message(text)
    assert all(fragment in message for fragment in fragments), message


def test_identity_takes_the_one_space_in_use():
    source = Loader().load_text("let d : nat; let x : vector(d); step trace(I) = d; step trace(identity(d)) = d")
    implied, stated = source.module.body[-2:]
    assert not source.errors and implied.formula is stated.formula


def test_shadowed_dimension_is_another_space(notation):
    message = notation.get_error_message("theorem t:\n  let n : nat\n  let v : vector(n)\n  step v = x")
    assert "cannot be used between" in message


def test_dimension_assumption_ends_with_its_block(notation):
    inner, outer = notation.get_steps("suppose k > 1:\n  step ones(k - 1) != 0\ndefine e = ones(k)\nstep k >= 1")
    assert get_dimension_names(inner) == ["n", "m", "k - 1"]
    assert get_dimension_names(outer) == ["n", "m"]


def test_step_adds_no_dimension_assumption_to_later_steps(notation):
    first, second = notation.get_steps("step k >= 1 implies ones(k) != 0\nstep k >= 1")
    assert get_dimension_names(first) == ["n", "m", "k"]
    assert get_dimension_names(second) == ["n", "m"]


def test_declared_norm_applies_to_end_of_block(notation):
    text = "theorem t:\n  let ||.|| : norm\n  step ||x|| = ||y||_*\n  step ||x||_2 = ||A||\nstep ||x|| = 0"
    declared, euclidean, outside = notation.get_steps(text)
    [(norm, _), (_, dual)] = sorted(
        (pair for fact in declared.facts if (pair := match_norm_assumption(fact.formula))),
        key=lambda pair: pair[0].sort.parameters != ("vector(n)",),
    )
    assert [side.args[0] for side in declared.formula.args] == [norm, dual]
    assert not any(map(is_norm_symbol, euclidean.formula.symbols | outside.formula.symbols))


@pytest.mark.parametrize(("formula", "norm"), [("smooth(f, a)", "||x||"), ("lipschitz(f, a)", "||x||_*")])
def test_library_definition_uses_declared_norm(notation, formula, norm):
    defined, stated = notation.get_steps(f"let ‖·‖ : norm\nstep {formula}\nstep {norm} = 0")
    assert set(filter(is_norm_symbol, defined.formula.symbols)) == {stated.formula.args[0].args[0]}
    assert all(part.op != "norm" for part in iter_subterms(defined.formula))


def test_norm_first_used_in_inner_block_is_declared_once(notation):
    _, step = notation.get_steps("let ||.|| : norm\nfor j in 1..k:\n  step ||w(j)|| >= 0\nstep ||x|| >= 0")
    assert sum(match_norm_assumption(fact.formula) is not None for fact in step.facts) == 1


@pytest.mark.parametrize(
    ("declarations", "expected"),
    [("let d : nat", "vector(d)"), ("let e : nat", "vector"), ("let d : nat; let u : vector", "vector")],
)
def test_euclidean_space_is_plain_unless_its_dimension_is_declared(declarations, expected):
    source = Loader().load_text(rf"{declarations}; let x \in \mathbb{{R}}^d; step x = x")
    assert source.module.body[-1].formula.args[0].sort == expected
