import json
import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "editor.md"


def test_problem_matcher_matches_each_failure_of_text_report(write_file, run_stepcheck):
    tasks = json.loads(re.search(r"```json\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1])
    pattern = tasks["tasks"][0]["problemMatcher"]["pattern"]["regexp"]
    _, output = run_stepcheck("check", write_file("a b.proof", "step 1 = 1\nstep 1 = 2\nstep (\n"))
    matches = [(path, line, code) for path, line, _, code, _ in re.findall(pattern, output, re.MULTILINE)]
    assert matches == [("a b.proof", "3", "error"), ("a b.proof", "2", "refuted")]
