"""Injects seeded errors into true steps, and counts the refuted ones. Prints the table of docs/counterexamples.md.

A mutated step may still be true. One that is neither refuted, nor proved at the lowest effort, is listed as open.
"""

import argparse
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

from checker.certificate.evidence import COUNTEREXAMPLE, GOAL
from checker.certificate.limits import limit_cpu_time
from checker.driver.library import load_standard_library
from checker.driver.sources import SourceReader
from checker.driver.workers import jobs
from checker.driver.workers.limits import reduce_garbage_collection
from checker.kernel.errors import KernelError, SizeLimitError
from checker.kernel.sorts import REAL
from checker.kernel.statements import Claim
from checker.repair import edits
from checker.syntax import show

COLUMNS = ("refuted", "still true", "open")
EFFORTS = (0, 1, 2)


def generate_mutations(step):
    """Returns, for each kind of error, the functions that each build one mutation of `step`."""
    sites = edits.find_sites(step.formula)
    constants = [site for site in sites if site.subterm.op == "number" and site.role == "other" and site.subterm.data]
    summands = [site for site in sites if site.role in ("summand", "side") and site.subterm.sort == REAL]
    reversals = [edit for edit in edits.generate_relation_edits(sites) if edit.kind == edits.REVERSED]
    claim_builders = {
        "a relation reversed": [edit.build_claim for edit in reversals[:1]],
        "a sign changed": [edit.build_claim for edit in edits.generate_sign_edits(sites)],
        "a constant doubled, or a term halved": [partial(site.substitute, site.subterm * 2) for site in constants]
        + [partial(site.substitute, site.subterm / 2) for site in summands],
        "an index moved by one": [edit.build_claim for edit in edits.generate_offset_edits(sites, "index")],
        "a sum's limit moved by one": [edit.build_claim for edit in edits.generate_offset_edits(sites, "limit")],
    }
    mutations = {
        kind: [partial(replace_claim, step, build_claim) for build_claim in builders]
        for kind, builders in claim_builders.items()
    }
    cited_labels = {hint.name for hint in step.origin.hints}
    cited = [fact for fact in step.facts if fact.kind == "assumption" and fact.origin.label in cited_labels]
    return mutations | {"a cited assumption lost": [partial(remove_assumption, step, fact) for fact in cited]}


def replace_claim(step, build_claim):
    return replace(step, formula=build_claim())


def remove_assumption(step, assumption):
    """Returns `step` without `assumption`, and without the earlier steps, which may depend on it."""
    facts = tuple(fact for fact in step.facts if fact is not assumption and fact.kind != "step")
    return replace(step, facts=facts, lemmas=step.lemmas[: load_standard_library().count_lemmas(step)])


def classify_step(step):
    """Returns the column of the table that the mutated `step` belongs to."""
    for effort in EFFORTS:
        with suppress(SizeLimitError), limit_cpu_time():
            if jobs.find_witness(step, COUNTEREXAMPLE, effort, None, load_standard_library().count_lemmas(step), False)[
                0
            ]:
                return "refuted"
            if effort == 0 and jobs.find_proof(step, GOAL, frozenset(), 0)[0]:
                return "still true"
    return "open"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=["proofs/optimization", "proofs/online_learning"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    reduce_garbage_collection()
    random, counts = Random(options.seed), defaultdict(Counter)
    for file in SourceReader(load_standard_library()).read_paths(options.paths):
        for step in file.obligations:
            if not isinstance(step.statement, Claim):
                continue
            for kind, builders in generate_mutations(step).items():
                if not builders:
                    continue
                with suppress(KernelError):
                    mutated = random.choice(builders)()
                    outcome = classify_step(mutated)
                    counts[kind][outcome] += 1
                    if outcome == "open":
                        print(f"open: {file.path}:{step.origin.line}: {kind}: {show(mutated.formula)}", flush=True)
    print(f"\n| Slip | {' | '.join(COLUMNS)} |\n| --- | ---: | ---: | ---: |")
    for kind, row in [*counts.items(), ("all", sum(counts.values(), Counter()))]:
        print(f"| {kind} | {' | '.join(str(row[column]) for column in COLUMNS)} |")


if __name__ == "__main__":
    main()
