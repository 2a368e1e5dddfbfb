from itertools import islice

from checker.refute.templates.families import PIECEWISE_FAMILIES, Family
from tests.support.refuter import get_symbol, iter_templates, parse_constraints


def test_simplest_template_comes_first():
    constraints = parse_constraints("n >= 2 and f(u) > s(n)", "s(k+1) = s(k) + 1 for k in nat")
    assert str(next(iter_templates(constraints))) == "dimension 1, n = 2, f: quadratic, s: recurrence"


def test_integers_satisfy_their_constraints():
    templates = iter_templates(parse_constraints("0 <= m and m < n and n = 777 and s(m) > s(n)"))
    m, n = get_symbol("m"), get_symbol("n")
    pairs = {(template.fixed.values[m].data, template.fixed.values[n].data) for template in templates}
    assert (0, 777) in pairs and all(0 <= smaller < larger == 777 for smaller, larger in pairs)


def test_unsatisfiable_integers_give_no_template():
    assert list(iter_templates(parse_constraints("n > 3 and n < 4 and s(n) > 0"))) == []


def test_simple_only_omits_piecewise_families():
    constraints = parse_constraints("f(p) >= 0 for p in vector")

    def collect_families(simple_only):
        templates = iter_templates(constraints, simple_only=simple_only)
        return {template.get_family(get_symbol("f")) for template in templates}

    assert collect_families(simple_only=True).isdisjoint(PIECEWISE_FAMILIES)
    assert Family.HUBER in collect_families(simple_only=False) and Family.TABLE not in collect_families(False)


def test_recurrences_are_computed_together_or_not_at_all():
    constraints = parse_constraints("s(k+1) = 2 t(k) for k in nat", "t(k+1) = s(k) + 1 for k in nat")
    assert {len(template.recurrences) for template in islice(iter_templates(constraints), 20)} == {0, 2}
