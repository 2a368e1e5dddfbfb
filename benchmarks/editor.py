"""The latency and the memory of `stepcheck lsp`, measured through the protocol. Prints the tables of docs/scaling.md.

Run it from the repository's root as `python -m benchmarks.editor`. Memory is read from /proc, so it needs Linux.
"""

import argparse
import re
import statistics
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.support.lsp_client import LspClient

PROOFS = Path(__file__).parent.parent / "proofs" / "perceptron"
SECTION_COUNT = 30  # copies of a note of about one page


class EditedStep(NamedTuple):
    """The `text` of a true step, and a `template` for it with a coefficient, which is true for `true_value`."""

    text: str
    template: str
    true_value: int


PROOF_IDENTITY = EditedStep("2 <w(k), x(k)>", "%s <w(k), x(k)>", 2)
PAPER_BOUND = EditedStep(r"\ge n \alpha", r"\ge %s n \alpha", 1)
PAPER_IDENTITY = EditedStep(r"2 \ip{w_k}{x_k}", r"%s \ip{w_k}{x_k}", 2)  # refuted only in two rounds and dimensions


def build_paper():
    """Returns the annotated note repeated, with other symbols in each copy so that no two share their work."""
    preamble, body = (PROOFS / "norm_growth_note.tex").read_text("utf-8").split("\\maketitle")
    body = body.removesuffix("\\end{document}\n")
    names = [{"w": w, "x": x} for w in "wvyzqh" for x in "xprsg"]
    sections = []
    for index, new_names in enumerate(names[:SECTION_COUNT]):
        section = "".join(new_names.get(part, part) for part in re.split(r"(?<![A-Za-z\\])([wx])(?![A-Za-z])", body))
        sections.append(section.replace("eq:", f"eq{index}:").replace("norm_growth_note", f"section{index}"))
    sections.insert(SECTION_COUNT // 2, sections.pop(0))  # the edits are in the middle
    return f"{preamble}{''.join(sections)}\\end{{document}}\n"


def edit_step(text, step, coefficient):
    """Returns `text` with `coefficient` in the first occurrence of `step`."""
    assert step.text in text
    return text.replace(step.text, step.template % coefficient, 1)


def measure_latency(client, uri, text, step, edit_count):
    """Returns the seconds to the diagnostic of a new false step, to the end of its check, and to that of a true one."""
    assert client.check_text(uri, text, is_open=False) == []
    samples = []
    for number in range(3, edit_count + 3):
        start_time = time.perf_counter()
        version = client.send_text(uri, edit_step(text, step, number))
        client.wait_until(lambda _: client.diagnostics[uri])
        diagnostic_time = time.perf_counter()
        assert client.wait_for_check(uri, version)[0]["code"] == "refuted"
        end_time = time.perf_counter()
        assert client.check_text(uri, edit_step(text, step, f"({number} - {number - step.true_value})")) == []
        samples.append((diagnostic_time - start_time, end_time - start_time, time.perf_counter() - end_time))
    client.notify("textDocument/didClose", textDocument={"uri": uri})
    return list(zip(*samples, strict=True))


def measure_megabytes(pid):
    """Returns the proportional set size of the process `pid` and its descendants."""
    with suppress(OSError, TypeError):  # a worker may have exited
        kilobytes = int(re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return kilobytes / 1024 + sum(map(measure_megabytes, children))
    return 0


def measure_memory(client, uri, edit_count):
    """Returns the peak megabytes in each fifth of `edit_count` edits, each of which makes new terms and a search."""
    client.send_text(uri, "", is_open=False)
    sizes = []
    for number in range(edit_count):
        step = f"step ||u + {number} v||^2 <= 2 ||u||^2 + {2 * number**2} ||v||^2"
        assert client.check_text(uri, f"let u, v : vector\n{step}\n") == []
        sizes.append(measure_megabytes(client.process.pid))
    return [max(sizes[index * edit_count // 5 : (index + 1) * edit_count // 5]) for index in range(5)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=5, help="pairs of edits for each latency")
    parser.add_argument("--memory-edits", type=int, default=1000, help="edits for the memory, or 0")
    options = parser.parse_args()
    inputs = [
        ("norm_growth.proof", "an identity", (PROOFS / "norm_growth.proof").read_text("utf-8"), PROOF_IDENTITY),
        ("paper.tex", "a bound", build_paper(), PAPER_BOUND),
        ("paper.tex", "an identity", build_paper(), PAPER_IDENTITY),
    ]
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        client = LspClient(root)
        if options.edits:
            print("| Input | False step: its diagnostic | False step: end of the check | True step: end of the check |")
            print("| --- | ---: | ---: | ---: |")
        for name, description, text, step in inputs if options.edits else ():
            columns = measure_latency(client, (root / name).as_uri(), text, step, options.edits)
            cells = [f"{statistics.median(column):.2f} s ({max(column):.2f} s)" for column in columns]
            print(f"| `{name}`, {description} | {' | '.join(cells)} |", flush=True)
        client.close()
        if options.memory_edits:
            client = LspClient(root)
            peaks = measure_memory(client, (root / "memory.proof").as_uri(), options.memory_edits)
            print(f"\nPeak memory in each fifth of {options.memory_edits} edits: {[round(peak) for peak in peaks]} MB")
            client.close()


if __name__ == "__main__":
    main()
