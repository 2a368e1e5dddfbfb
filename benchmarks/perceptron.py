"""The exact perceptron against scikit-learn's, to the same separator: python benchmarks/perceptron.py

Times are CPU times on one thread, the minimum of three runs. Exits with 1 if a goal is missed.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.linear_model import Perceptron

from checker.perceptron.algorithm import Variant, train_perceptron
from checker.perceptron.tables import TableOptions, read_dataset

ROW_COUNT, FEATURE_COUNT = 100_000, 50
REPETITIONS = 3
MAX_MEGABYTES = 1000
MAX_PASS_RATIO = 20  # for ten times the rows
# A fresh interpreter starts the command, so that its peak memory is not that of this process.
MEASUREMENT_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def generate_points(path, row_count, gap, cell_format):
    """Writes `row_count` Gaussian points farther than `gap` from a random plane to `path`, and returns them."""
    random = np.random.default_rng(0)
    normal = random.normal(size=FEATURE_COUNT)
    points = random.normal(size=(2 * row_count, FEATURE_COUNT))
    scores = points @ normal / np.linalg.norm(normal)
    kept = np.flatnonzero(abs(scores) > gap)[:row_count]
    np.savetxt(path, np.column_stack([points[kept], scores[kept] > 0]), fmt=cell_format, delimiter=",")
    return read_dataset(path, TableOptions()).points


def measure_cpu_time(function):
    """Returns the result of calling `function`, and its minimum CPU time in seconds."""
    seconds = []
    for _ in range(REPETITIONS):
        start_time = time.process_time()
        result = function()
        seconds.append(time.process_time() - start_time)
    return result, min(seconds)


def compare_training(path, gap, cell_format):
    """Prints one table row for data with this `gap` and `cell_format`, and returns whether the goals are met."""
    points = generate_points(path, ROW_COUNT, gap, cell_format)
    trace, exact_seconds = measure_cpu_time(lambda: train_perceptron(points, Variant()))
    # scikit-learn is given the number of passes, without the last, which only confirms the separator.
    model = Perceptron(shuffle=False, tol=None, max_iter=trace.pass_count - 1)
    _, reference_seconds = measure_cpu_time(lambda: model.fit(points.floats, points.labels))
    assert trace.outcome == "stopped"
    assert np.allclose(np.append(model.coef_, model.intercept_), np.array(trace.final_weights, dtype=float), atol=1e-8)
    command = [sys.executable, "-c", MEASUREMENT_SCRIPT, sys.executable, "-m", "checker", "perceptron", str(path)]
    seconds, megabytes = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
    print(
        f"| {gap} | `{cell_format}` | {len(trace.update_indices):,} | {trace.pass_count} "
        f"| {exact_seconds:.3f} s | {reference_seconds:.3f} s "
        f"| {exact_seconds / reference_seconds:.2f} | {seconds:.1f} s | {megabytes:.0f} MB |",
        flush=True,
    )
    return exact_seconds <= reference_seconds and megabytes < MAX_MEGABYTES


def measure_pass(path, row_count):
    """Returns the time of a pass over `row_count` rows, from a separator so that no update is timed."""
    points = generate_points(path, row_count, 0.1, "%.3f")
    separator = train_perceptron(points, Variant()).final_weights
    trace, seconds = measure_cpu_time(lambda: train_perceptron(points, Variant(start=separator)))
    assert trace.pass_count == 1
    print(f"{row_count:,} rows: {1000 * seconds:.2f} ms for one pass, with its set-up", flush=True)
    return seconds


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "data.csv"
        print("| gap | cells | updates | passes | exact | scikit-learn | ratio | whole command | its memory |")
        print("| --- " * 9 + "|")
        goals_met = [
            compare_training(path, *case)
            for case in [(0.5, "%.3f"), (0.1, "%.3f"), (0.03, "%.3f"), (0.1, "%.17g"), (0.03, "%.17g")]
        ]
        small, large = measure_pass(path, ROW_COUNT // 10), measure_pass(path, ROW_COUNT)
    print(f"ten times the rows: {large / small:.1f} times the cost of a pass")
    return 0 if all(goals_met) and large / small < MAX_PASS_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
