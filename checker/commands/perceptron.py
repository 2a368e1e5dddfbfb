"""`stepcheck perceptron`: trains the exact perceptron on a table, and evaluates the certified bounds."""

import json
import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from fractions import Fraction
from pathlib import Path

from checker.commands import EXIT_FAILED, EXIT_PASSED, UsageError
from checker.commands.outputs import OutputFile, add_force_argument, validate_outputs
from checker.commands.progress import ProgressLine
from checker.commands.signatures import OutputKind
from checker.commands.streams import write_stderr
from checker.escapes import escape_log_line
from checker.evaluate import UndecidedError
from checker.kernel.errors import SizeLimitError
from checker.kernel.terms import MAX_BITS
from checker.perceptron.algorithm import DEFAULT_MAX_UPDATES, ORDERS, Variant, train_perceptron
from checker.perceptron.examples import RULES, Examples

# Lazy, so that --help is fast and numpy is loaded after its thread count is set.
lazy from checker.driver.check import Options, check_paths
lazy from checker.perceptron.bounds import BOUND_THEOREMS, evaluate_bound, find_update_bound, get_proof_path
lazy from checker.perceptron.margins import Margin, Overlap, decide_separability
lazy from checker.perceptron.plot import render_plot
lazy from checker.perceptron.records import DataError
lazy from checker.perceptron.report import build_json_report, format_report_lines
lazy from checker.perceptron.result import TrainingResult
lazy from checker.perceptron.runs import ALGORITHMS
lazy from checker.perceptron.tables import Dataset, TableOptions, read_dataset
lazy from checker.refute.runs import RunSearch

IMAGE_FORMATS = ("svg", "png", "pdf")
DECIMAL_MARKS = {"point": ".", "comma": ","}
_NUMBER_PATTERN = r"[-+]?(\d{1,30}/0*[1-9]\d{0,30}|(?=\.?\d)\d{0,30}(\.\d{0,30})?([eE][-+]?[0-2]?\d)?)"


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments of `stepcheck perceptron` to `parser`."""
    parser.epilog = (
        "Exit status: 0 for a separator or a proof that there is none, 1 if the run found neither, 2 for invalid input."
    )
    parser.add_argument("data", metavar="DATA", type=Path, help="a CSV or TSV file: one point per row, with its label")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="the report format (default: text)")
    parser.add_argument("--output", metavar="FILE", help="write the report here")
    parser.add_argument("--plot", metavar="FILE", help="plot the run, as .svg, .png or .pdf")
    add_force_argument(parser)
    parser.add_argument(
        "--max-updates",
        metavar="N",
        type=_parse_count,
        default=DEFAULT_MAX_UPDATES,
        help=f"the update limit (default: {DEFAULT_MAX_UPDATES:,})",
    )

    table = parser.add_argument_group("table")
    table.add_argument(
        "--label", metavar="COLUMN", default="", help="the label column's name or number (default: last)"
    )
    table.add_argument("--positive", metavar="VALUE", default="", help="the label to set against the rest")
    table.add_argument("--ignore", metavar="COLUMN", action="append", default=[], help="leave out; may be repeated")
    table.add_argument(
        "--keep", metavar="COLUMN", action="append", default=[], help="train on a column that looks like a row index"
    )
    table.add_argument("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    table.add_argument("--decimal", choices=DECIMAL_MARKS, help="the decimal mark, if the cells are ambiguous")

    variants = parser.add_argument_group("variants")
    variants.add_argument("--rate", metavar="ETA", type=_parse_number, default=1, help="the learning rate (default: 1)")
    variants.add_argument("--bias", metavar="INPUT", type=_parse_number, default=1, help="0 for no bias (default: 1)")
    variants.add_argument(
        "--start", metavar="W,...", type=_parse_vector, default=(), help="initial weights, the bias's last (default: 0)"
    )
    variants.add_argument("--order", choices=ORDERS, default=ORDERS[0], help="how the next mistake is selected")
    variants.add_argument("--zero", choices=("mistake", "correct"), default="mistake", help="how a score of 0 counts")
    variants.add_argument("--rule", choices=RULES, default="standard", help="the other two are published errors")


def _parse_number(text: str) -> Fraction:
    if not re.fullmatch(_NUMBER_PATTERN, text.strip()):
        raise ArgumentTypeError(f"{text!r} is not a decimal or a fraction of up to 30 digits")
    return Fraction(text)


def _parse_vector(text: str) -> tuple[Fraction, ...]:
    return tuple(map(_parse_number, text.split(",")))


def _parse_count(text: str) -> int:
    value = _parse_number(text.replace(",", "").replace("_", ""))
    if value < 0 or value.denominator != 1:
        raise ArgumentTypeError(f"{text!r} is not a non-negative integer")
    return value.numerator


def run_command(arguments: Namespace) -> int:
    """Trains on `arguments.data`, writes the report and the plot, and returns the exit status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrix products are too small to gain from threads
    sys.set_int_max_str_digits(0)  # the coefficients of an overlap can be long
    input_paths = [arguments.data]
    report_file = OutputFile(OutputKind.REPORT, arguments.output, arguments.force)
    plot_file = None
    if arguments.plot is not None:
        image_format = _get_image_format(arguments.plot)
        plot_file = OutputFile(OutputKind.PLOT, arguments.plot, arguments.force)
    validate_outputs([report_file, plot_file] if plot_file else [report_file], input_paths)

    with ProgressLine() as progress:
        dataset = _load_dataset(arguments, progress)
        result = _analyze_dataset(dataset, arguments, progress)
    for warning in dataset.warnings:
        write_stderr(escape_log_line(f"stepcheck: {arguments.data}: warning: {warning}"))
    if arguments.format == "json":
        report = json.dumps(build_json_report(result))
    else:
        report = "\n".join(map(escape_log_line, format_report_lines(result)))
    report_file.write_content(f"{report}\n", input_paths)
    if plot_file:
        plot_file.write_content(render_plot(result, image_format), input_paths)
    return EXIT_FAILED if result.trace and result.trace.outcome != "stopped" else EXIT_PASSED


def _get_image_format(path: str) -> str:
    """Returns the image format that the suffix of `path` names. Raises `UsageError` for any other suffix."""
    image_format = Path(path).suffix.lower().removeprefix(".")
    if image_format not in IMAGE_FORMATS:
        raise UsageError(f"--plot {path}: expected a .svg, .png or .pdf file")
    return image_format


def _load_dataset(arguments: Namespace, progress: ProgressLine) -> Dataset:
    """Returns the table `arguments.data`, read with the table options in `arguments`."""
    options = TableOptions(
        label_column=arguments.label,
        positive_class=arguments.positive,
        ignored_columns=arguments.ignore,
        kept_columns=arguments.keep,
        decimal_mark=DECIMAL_MARKS.get(arguments.decimal, ""),
        has_header=arguments.header,
    )
    try:
        return read_dataset(arguments.data, options, lambda line: progress.show_message(f"reading row {line:,}"))
    except DataError as error:
        raise UsageError(f"{arguments.data}: {error}") from error


def _analyze_dataset(dataset: Dataset, arguments: Namespace, progress: ProgressLine) -> TrainingResult:
    """Returns whether `dataset` is separable, and if so the bounds and the run of the variant in `arguments`."""
    start = () if arguments.start == (0,) else arguments.start
    variant = Variant(
        arguments.rate, start, arguments.bias, arguments.order, arguments.zero == "mistake", arguments.rule
    )
    examples = dataset.points.make_examples(variant.bias)
    if start and len(start) != examples.dimension:
        layout = "one per feature, then the bias" if variant.bias else "one per feature"
        raise UsageError(f"--start needs {examples.dimension} numbers ({layout}), got {len(start)}")
    separation = decide_separability(examples, lambda: progress.show_message("computing the margin"))
    if isinstance(separation, Overlap):
        return TrainingResult(dataset, variant, examples, separation, None, {})
    try:
        bounds = _certify_bounds(examples, separation, variant, progress)
    except (SizeLimitError, UndecidedError) as error:
        raise UsageError(
            f"{arguments.data}: the data are separable, but their bounds need numbers of more than {MAX_BITS:,} bits, "
            "which is the limit; round the smallest values, or rescale the features"
        ) from error
    max_updates = arguments.max_updates

    def show_training_progress(update_count: int, pass_count: int) -> None:
        progress.show_message(f"training: {update_count:,} of at most {max_updates:,} updates, {pass_count:,} passes")

    trace = train_perceptron(dataset.points, variant, max_updates, show_training_progress)
    return TrainingResult(dataset, variant, examples, separation, trace, bounds)


def _certify_bounds(
    examples: Examples, margin: Margin, variant: Variant, progress: ProgressLine
) -> dict[str, Fraction | None]:
    """Checks the proof of each of `BOUND_THEOREMS`, and returns its bound for `examples`, `margin` and `variant`.

    Raises `UsageError` if a bound is not certified.
    """
    results = check_paths(map(get_proof_path, BOUND_THEOREMS), Options(only=BOUND_THEOREMS), progress.show_step_count)
    bounds = {}
    for file in results.files:
        for theorem in file.theorems:
            if theorem.name in BOUND_THEOREMS and (run := file.source.runs.get(theorem.name)):
                search = RunSearch(ALGORITHMS, run.algorithm, run.options, run.bindings)
                conclusions = [step.obligation for step in theorem.steps if step.shown and step.certified]
                if bound := find_update_bound(conclusions, search.ties):
                    bounds[theorem.name] = evaluate_bound(
                        bound, search.settings, search.ties, examples, margin, variant
                    )
    for name in BOUND_THEOREMS:
        if name not in bounds or results.alarms:
            raise UsageError(
                f"the bound `{name}` is not certified; for details run `stepcheck check {get_proof_path(name)}`"
            )
    return {name: bounds[name] for name in BOUND_THEOREMS}
