"""Edits and options that must change no verdict. `python -m tests.stress.invariance DIRECTORY...` tries them all."""

import re
import sys
import tempfile
from pathlib import Path

from tests.stress.command import run_check

BUILT_IN_NAMES = {"e", "E", "I", "T", "pi", "eps"}  # each also has a meaning where it is not declared


def rename_symbols(text):
    """Returns `text` with declared names that sort in the opposite order. One with a LaTeX spelling is kept."""
    declared = {name for names in re.findall(r"\blet (.*?) *:", text) for name in names.split(", ")} - BUILT_IN_NAMES
    names = sorted((name for name in declared if name.isalnum() and f"\\{name}" not in text), reverse=True)
    new_names = {name: f"q{chr(97 + index // 26)}{chr(97 + index % 26)}" for index, name in enumerate(names)}
    return re.sub(r"\w+", lambda word: new_names.get(word[0], word[0]), text)


def reverse_assumptions(text):
    """Returns `text` with each run of consecutive assumptions reversed."""
    return re.sub(r"(?m)^( *)assume .*\n(\1assume .*\n)+", lambda run: "".join(run[0].splitlines(True)[::-1]), text)


def add_irrelevant_assumptions(text):
    """Returns `text` with unused symbols and assumptions at the start of each theorem."""
    irrelevant = (
        "  let spare : real\n  let idle : vector\n  let unused : nat -> real\n"
        "  assume spare > 0 and ||idle|| <= spare\n  assume unused(k) >= 0 for k in 1..3\n"
    )
    return re.sub(r"(?m)^theorem .*\n", lambda header: header[0] + irrelevant, text)


def get_verdicts(paths, edit=str, jobs=1):
    """Returns the verdicts of each of `paths` by file name, after `edit` of its text, checked with this many `jobs`."""
    verdicts = {}
    with tempfile.TemporaryDirectory() as temporary_directory:
        for path in paths:
            Path(temporary_directory, f"{path.parent.name}_{path.name}").write_text(
                edit(path.read_text("utf-8")), "utf-8"
            )
        report = run_check(temporary_directory, "--jobs", jobs)
    assert not report["errors"], report["errors"]
    for step in report["steps"]:
        verdicts.setdefault(Path(step["file"]).name, []).append(step["verdict"])
    return verdicts


VARIANTS = {
    "renaming": {"edit": rename_symbols},
    "reordering assumptions": {"edit": reverse_assumptions},
    "irrelevant assumptions": {"edit": add_irrelevant_assumptions},
    "--jobs 2": {"jobs": 2},
}


def main(directories):
    """Prints the verdicts under `directories` that each variant changes. Returns the exit status: 1 if any does."""
    paths = [path for directory in directories for path in sorted(Path(directory).rglob("*.proof"))]
    before, change_count = get_verdicts(paths), 0
    for name, options in VARIANTS.items():
        after = get_verdicts(paths, **options)
        links = [
            (file, index, *pair)
            for file in before
            for index, pair in enumerate(zip(before[file], after[file], strict=True))
        ]
        differences = [link for link in links if link[2] != link[3]]
        for file, index, old, new in differences:
            print(f"  {file}, link {index + 1}: {old} became {new}")
        print(f"{name}: {len(differences)} of {len(links)} verdicts changed", flush=True)
        change_count += len(differences)
    return int(change_count > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
