from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.linear_model import Perceptron

from checker.perceptron.algorithm import ORDERS, Variant, train_perceptron
from checker.perceptron.examples import RULES, Points
from checker.perceptron.screening import ScreenedPoints

LINE = Points(((1,), (-1,)), (1, -1))
XOR = Points(((0, 0), (0, 1), (1, 0), (1, 1)), (-1, 1, 1, -1))


def make_screened_points(points):
    floats = np.array([[entry / points.scale for entry in row] for row in points.rows])
    return ScreenedPoints(points.rows.__getitem__, floats, np.array(points.labels), points.scale)


def train_reference(points, variant, max_updates):
    """Returns the update indices and final weights of the cyclic perceptron, computed directly in fractions."""
    bias_inputs = [variant.bias] if variant.bias else []
    inputs = [[Fraction(x, points.scale) for x in row] + bias_inputs for row in points.rows]
    w, update_indices, has_updated = list(variant.start or [0] * len(inputs[0])), [], True
    while has_updated:
        has_updated = False
        for i, (x, y) in enumerate(zip(inputs, points.labels, strict=True)):
            score = y * sum(a * b for a, b in zip(w, x, strict=True))
            if (score < 0 or (score == 0 and variant.zero_is_mistake)) and len(update_indices) < max_updates:
                w, has_updated = [a + variant.rate * y * b for a, b in zip(w, x, strict=True)], True
                update_indices.append(i)
    return update_indices, tuple(w)


@st.composite
def draw_problem(draw, orders=ORDERS, rules=tuple(RULES)):
    """Draws points and a variant. Entries are often perturbed by one unit, so that rounding creates and hides ties."""
    width, scale = draw(st.integers(1, 3)), draw(st.sampled_from([1, 10, 10**20]))
    unit = max(scale // 10, 1)
    entry = st.builds(lambda a, b: a * unit + b, st.integers(-3, 3), st.sampled_from([0, 0, 1, -1]))
    rows = draw(st.lists(st.tuples(*[entry] * width), min_size=1, max_size=5))
    labels = draw(st.tuples(*[st.sampled_from([1, -1])] * len(rows)))
    bias = draw(st.sampled_from([0, 1, -1, Fraction(1, 3)]))
    dimension = width + 1 if bias else width
    start = draw(st.just(()) | st.tuples(*[st.fractions(-2, 2, max_denominator=10)] * dimension))
    rate = draw(st.sampled_from([1, 1, 0, 2, Fraction(1, 10)]))
    order, rule = draw(st.sampled_from(orders)), draw(st.sampled_from(rules))
    return Points(tuple(rows), labels, scale), Variant(rate, start, bias, order, draw(st.booleans()), rule)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(draw_problem(orders=["cyclic"], rules=["standard"]))
def test_matches_reference_implementation(problem):
    trace = train_perceptron(*problem, max_updates=40)
    update_indices, final = train_reference(*problem, max_updates=40)
    assert trace.get_first_updates(40) == update_indices
    assert list(trace.replay_updates(update_indices))[-1] == final
    assert list(trace.replay_updates(trace.update_indices))[-1] == trace.final_weights


@settings(max_examples=150, derandomize=True, deadline=None)
@given(draw_problem())
def test_screened_run_equals_exact_run(problem):
    points, variant = problem
    exact, screened = (
        train_perceptron(points, variant, max_updates=300),
        train_perceptron(make_screened_points(points), variant, max_updates=300),
    )
    for field in ("update_indices", "final_weights", "outcome", "period", "pass_count", "misclassified_index"):
        assert getattr(screened, field) == getattr(exact, field)


def test_exact_tie_despite_rounding_error():
    assert 0.1 + 0.2 - 0.3 > 0
    trace = train_perceptron(make_screened_points(Points(((10, 10, 10), (1, 2, -3)), (1, 1), 10)), Variant(bias=0))
    assert trace.update_indices == [0, 1]


def test_long_run_is_exact_despite_accumulated_rounding():
    points = Points(((200, 201), (-201, -201), (400, 403)), (1, 1, 1), 100)
    trace = train_perceptron(make_screened_points(points), Variant(bias=0))
    assert len(trace.update_indices) > 1000
    assert (trace.update_indices, trace.final_weights) == train_reference(points, Variant(bias=0), 10**6)


@pytest.mark.parametrize(
    ("points", "variant", "outcome", "updates"),
    [
        (LINE, Variant(), "stopped", 2),
        (LINE, Variant(zero_is_mistake=False), "stalled", 0),
        (LINE, Variant(rate=0), "stalled", 2),
        (LINE, Variant(rule="swapped"), "stalled", 2),
        (LINE, Variant(rule="unreflected"), "cycling", 2),
        (Points(((0,),), (1,)), Variant(bias=0), "stalled", 1),
        (XOR, Variant(), "cycling", 4),
    ],
)
def test_reports_outcome(points, variant, outcome, updates):
    trace = train_perceptron(points, variant)
    assert (trace.outcome, len(trace.update_indices)) == (outcome, updates)


def test_max_updates_is_inclusive():
    assert [train_perceptron(LINE, Variant(), max_updates).outcome for max_updates in (1, 2)] == ["capped", "stopped"]


def test_orders_choose_different_mistakes():
    points = Points(((1, 0), (-1, 1), (-3, 1), (0, 1)), (1, 1, 1, 1))
    runs = {order: train_perceptron(points, Variant(bias=0, order=order)).update_indices[:3] for order in ORDERS}
    assert runs == {"cyclic": [0, 1, 0], "restart": [0, 1, 0], "worst": [0, 2, 0]}
    points = Points(((1, 0), (-1, 1), (1, -1), (0, 1)), (1, 1, 1, 1))
    assert [
        train_perceptron(points, Variant(bias=0, order=order)).update_indices[2] for order in ("cyclic", "restart")
    ] == [2, 0]


@pytest.mark.filterwarnings("ignore")
def test_every_pair_of_digits_agrees_with_scikit_learn():
    images, digits = load_digits(return_X_y=True)
    for pair in combinations(range(10), 2):
        floats, labels = images[np.isin(digits, pair)], np.where(digits[np.isin(digits, pair)] == pair[1], 1, -1)
        trace = train_perceptron(ScreenedPoints(floats.astype(int).tolist().__getitem__, floats, labels, 1), Variant())
        reference = Perceptron(shuffle=False, tol=None, max_iter=trace.pass_count + 2).fit(floats, labels)
        assert trace.outcome == "stopped"
        assert list(trace.final_weights) == [*reference.coef_[0], *reference.intercept_]
