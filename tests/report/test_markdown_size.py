import checker
from checker.report import markdown


def test_oversized_report_keeps_failures_and_can_be_replaced(write_file, run_stepcheck, monkeypatch):
    theorems = [f"theorem t{index}:\n  step {index} = {index}\n" for index in range(20)]
    path = write_file("a.proof", "".join([*theorems, "theorem last:\n  step 1 = 2\n"]))
    report = checker.check(path)
    assert "omitted" not in report.render("markdown")
    monkeypatch.setattr(markdown, "MAX_REPORT_BYTES", 2000)
    text = report.render("markdown")
    assert len(text.encode()) <= 2000 and "omitted" in text and "`t19`" not in text
    assert text.index("a.proof:42") < text.index("`t0`") and text.count("<details>") == text.count("</details>")
    write_file("report.md", text)
    assert run_stepcheck("check", path, "--format", "markdown", "--output", "report.md")[0] == 1
