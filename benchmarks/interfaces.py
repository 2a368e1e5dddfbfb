"""How each way of using stepcheck scales: a large generated input against one a tenth of its size.

Prints the table of docs/scaling.md. Each figure is of a whole process, with its start-up and its workers.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

STEPCHECK = [sys.executable, "-m", "checker"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
API = [sys.executable, "-c", "import checker, sys; sys.exit(not checker.check(sys.argv[1], cache=False))"]
DECLARATIONS = ["let a, b : vector", "let t : nat -> real", "let eta : real", "assume eta > 0"]


def build_chain_rows(i):
    """Returns the rows of chain `i`, four links with no hint: an identity, two assumptions and a square."""
    expanded = f"||a||^2 + 2 t({i}) <a, b> + t({i})^2 ||b||^2"
    bounded = f"2 ||a||^2 + 2 t({i})^2 ||b||^2"
    return [
        f"||a + t({i}) b||^2 + eta t({i})",
        f"= {expanded} + eta t({i})",
        f"<= {expanded} + eta t({i + 1})",
        f"<= {bounded} + eta t({i + 1})",
        f"<= {bounded} + eta t({i + 2})",
    ]


def build_declarations(chains):
    return [*DECLARATIONS, *(f"assume t({i}) <= t({i + 1})" for i in range(chains[0], chains[-1] + 2))]


def build_theorem(chains):
    lines = [*build_declarations(chains), *(f"step ({i}): " + "\n    ".join(build_chain_rows(i)) for i in chains)]
    return "theorem long:\n" + "".join(f"  {line}\n" for line in lines)


def build_document(chains, comment):
    """Returns a document that has the `chains`, with annotations in the format string `comment`."""

    def convert_to_latex(side):
        side = side.replace("<a, b>", r"\langle a, b \rangle").replace("||", r"\|").replace("eta", r"\eta")
        return side.replace("<=", r"&\le").replace("= ", "&= ")

    displays = [
        "\\begin{align}\n" + convert_to_latex(first) + " \\\\\n".join(map(convert_to_latex, rest)) + "\n\\end{align}"
        for first, *rest in map(build_chain_rows, chains)
    ]
    head = "\n".join(comment % line for line in ["theorem long", *build_declarations(chains)])
    return "\n\nAnd so\n\n".join([head, *displays, comment % "end"]) + "\n"


def write_inputs(directory, links, files):
    """Writes to `directory` a theorem of `links` links in each format, and `files` small proof files."""
    chains = range(1, links // 4 + 1)
    (directory / "files").mkdir(parents=True)
    (directory / "long.proof").write_text(build_theorem(chains))
    (directory / "long.tex").write_text(build_document(chains, "%% stepcheck: %s"))
    (directory / "long.md").write_text(build_document(chains, "<!-- stepcheck: %s -->"))
    for i in range(1, files + 1):  # all differ, so that none reuses the memoised work of another
        (directory / "files" / f"{i}.proof").write_text(build_theorem([i]))


def generate_cases():
    """Yields (input, interface, command), each after the cases that write the cache or certificate that it needs."""
    for name, path in (("theorem", "long.proof"), ("folder", "files")):
        yield name, "`check`, empty cache", [*STEPCHECK, "check", path]
        yield name, "`check`, warm cache", [*STEPCHECK, "check", path]
        yield name, "HTML report, warm", [*STEPCHECK, "check", path, "--format", "html"]
        yield name, "`--certificate`, warm", [*STEPCHECK, "check", path, "--certificate", "certificate.json"]
        yield name, "`verify`, with sources", [*STEPCHECK, "verify", "certificate.json", path]
        yield name, "pytest, warm", [*PYTEST, path]
        yield name, "pytest, empty cache", [*PYTEST, path]
        yield name, "API, no cache", [*API, path]
    for name, path in (("LaTeX", "long.tex"), ("Markdown", "long.md")):
        yield name, "`check`, empty cache", [*STEPCHECK, "check", path]
        yield name, "`check`, warm cache", [*STEPCHECK, "check", path]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # of the largest process


def measure_command(command, directory, clear_cache):
    """Returns the cost of running `command` in `directory`, with an empty cache if `clear_cache`."""
    environment = os.environ | {"STEPCHECK_CACHE": str(directory / "cache")}
    if clear_cache:
        for entry in (directory / "cache").glob("*.json"):
            entry.unlink()
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=directory, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output.read()[-2000:].decode(errors='replace')}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--links", type=int, default=1000, help="of the large theorem, with an assumption for every four"
    )
    parser.add_argument("--files", type=int, default=500, help="of the large directory, with four links each")
    parser.add_argument("--only", default="", metavar="INPUT", help="theorem, folder, LaTeX or Markdown")
    options = parser.parse_args()
    print("| Input | Interface | Small | Large | Ratio | Ratio of processor time | Cores used | Peak memory |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as root:
        directories = [Path(root, "small"), Path(root, "large")]
        for directory, divisor in zip(directories, (10, 1), strict=True):
            write_inputs(directory, options.links // divisor, options.files // divisor)
        for name, interface, command in generate_cases():
            if options.only in ("", name):
                small, large = (measure_command(command, directory, "empty" in interface) for directory in directories)
                times = f"{small.wall:.2f} s | {large.wall:.2f} s"
                ratios = f"{large.wall / small.wall:.1f} | {large.cpu / small.cpu:.1f}"
                load = f"{large.cpu / large.wall:.1f} | {large.megabytes:.0f} MB"
                print(f"| {name} | {interface} | {times} | {ratios} | {load} |", flush=True)


if __name__ == "__main__":
    main()
