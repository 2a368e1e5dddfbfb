"""Compares stepcheck with PEPit on the rates of rates.proof in one run, and prints the table of docs/benchmarks.md.

PEPit's dependencies have no build for Python 3.15, so it runs under the interpreter that the argument names.
"""

import argparse
import json
import os
import re
import subprocess
from pathlib import Path

from solvers import print_table, time_stepcheck

RATES_PATH = Path(__file__).with_name("rates.proof")
RELATIVE_TOLERANCE = 1e-3

# Reads examples from standard input, and prints PEPit's version and each computed and published bound.
PEPIT_PROGRAM = """
import importlib, importlib.metadata, json, sys
bounds = []
for module, function, arguments in json.load(sys.stdin):
    example = getattr(importlib.import_module(f"PEPit.examples.{module}"), function)
    bounds.append([float(bound) for bound in example(**arguments, solver="CLARABEL", verbose=-1)])
print(json.dumps([importlib.metadata.version("PEPit"), bounds]))
"""


def parse_examples(text):
    """Return the PEPit example, as (module, function, arguments), that the comment on each theorem of `text` names."""
    return [
        (module, function, {name: json.loads(value) for name, value in re.findall(r"(\w+)=(\S+)", assignments)})
        for module, function, assignments in re.findall(r"# PEPit: (\w+)\.(\w+) (.*)", text)
    ]


def measure_cpu_time(function, *arguments):
    """Return `function(*arguments)`, and the CPU seconds of the child processes that it ran."""
    before = os.times()
    result = function(*arguments)
    after = os.times()
    return result, after.children_user + after.children_system - before.children_user - before.children_system


def run_pepit(python_path, examples):
    """Return the version of PEPit under `python_path`, and its pair of bounds for each of `examples`."""
    output = subprocess.check_output([python_path, "-c", PEPIT_PROGRAM], input=json.dumps(examples), text=True)
    return json.loads(output.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pepit_python", help="a Python interpreter that has PEPit")
    options = parser.parse_args()
    examples = parse_examples(RATES_PATH.read_text(encoding="utf-8"))
    (version, bounds), pepit_seconds = measure_cpu_time(run_pepit, options.pepit_python, examples)
    confirmed_count = sum(computed <= published * (1 + RELATIVE_TOLERANCE) for computed, published in bounds)
    (steps, _), seconds = measure_cpu_time(time_stepcheck, RATES_PATH)
    certified_count = sum(step["certified"] for step in steps)
    rows = [
        (f"PEPit {version}", "one value", "floating point", confirmed_count, f"{pepit_seconds:.1f} s"),
        ("stepcheck", "all values", "certificate", certified_count, f"{seconds:.1f} s"),
    ]
    print_table(["", "parameters", "evidence", f"confirmed, of {len(examples)}", "CPU time"], rows)


if __name__ == "__main__":
    main()
