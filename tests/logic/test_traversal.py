from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import abstract_symbols, make_number, make_op, make_symbol
from checker.logic.traversal import (
    find_subterms,
    has_operator,
    has_subterm,
    replace_argument,
    replace_subterms,
    rewrite_bottom_up,
    rewrite_top_down,
    unfold_definitions,
)

x, y, z = (make_symbol(name, REAL) for name in "xyz")
k = make_symbol("k", INT)


def test_replaces_one_argument():
    assert replace_argument(make_op("add", x, y, x), 2, z) is make_op("add", x, y, z)


def test_bottom_up_rewrite_receives_rewritten_arguments():
    def fold_constants(term):
        if term.op == "add" and all(argument.op == "number" for argument in term.args):
            return make_number(sum(argument.data for argument in term.args))
        return term

    assert rewrite_bottom_up(x * (make_number(1) + 2 + 3), fold_constants) is x * 6


def test_rewrite_visits_each_shared_subterm_once():
    term, expected = x, y
    for _ in range(60):
        term, expected = term + term, expected + expected
    visited = []

    def rename_symbol(subterm, recurse):
        visited.append(subterm)
        return y if subterm is x else None

    assert rewrite_top_down(term, rename_symbol) is expected
    assert len(visited) == 61


def test_replacement_is_outermost_and_is_not_rewritten():
    assert replace_subterms((x + y) * x, {x + y: x, x: z}) is x * z


def test_replacement_enters_binders():
    assert replace_subterms(abstract_symbols([k], x * k), {x: y}) is abstract_symbols([k], y * k)


def test_unfolds_nested_definitions():
    square = abstract_symbols([x], x * x, "square")
    fourth = abstract_symbols([x], square(square(x)), "fourth")
    assert unfold_definitions(fourth(y)) is (y * y) * (y * y)
    assert unfold_definitions(square) is abstract_symbols([x], x * x)


def test_searches_subterms():
    term = make_op("sqrt", x) + make_op("exp", make_op("sqrt", x))
    assert list(find_subterms(term, "sqrt", "exp")) == [make_op("sqrt", x), make_op("exp", make_op("sqrt", x))]
    assert has_operator(term, "exp") and not has_operator(term, "log")
    assert has_subterm(term, x) and not has_subterm(term, y)
