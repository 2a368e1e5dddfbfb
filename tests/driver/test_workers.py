"""Worker processes: their limits, their failures and their lifetime."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

import checker
from checker.driver.workers import limits, pool, processes
from tests.support import worker_patches
from tests.support.worker_patches import PROVER, fail_on_trap, wrap_with

TEXT = "let x, trap : real\nstep x^2 >= 0\nstep trap^2 >= 0\nstep x^2 + 1 > 0\n"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, fork or RLIMIT_DATA")


def find_descendants(ancestor_pid):
    """Returns the ids of the processes, including zombies, that descend from `ancestor_pid`."""
    children = []
    for path in Path(f"/proc/{ancestor_pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, path.read_text().split())
    return [pid for child in children for pid in (child, *find_descendants(child))]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("timed out while waiting for a condition")


def get_server_pid():
    return processes._fork_server._server[1].pid


@linux_only
@pytest.mark.parametrize(
    ("trigger_failure", "expected_note"),
    [
        (worker_patches.kill_process, "exited with status -9"),
        (worker_patches.loop_forever, "timed out"),
        (worker_patches.sleep_forever, "stopped responding"),
        (worker_patches.exhaust_memory, "memory limit"),
        (worker_patches.raise_too_large, "too large"),
    ],
)
def test_worker_failure_affects_only_its_step(patch_workers, monkeypatch, trigger_failure, expected_note):
    if trigger_failure is worker_patches.sleep_forever:
        assert checker.check_text(TEXT, cache=False).passed  # starts the fork server, which a worker would wait for
        monkeypatch.setattr(pool, "STALL_CHECK_INTERVAL_SECONDS", 0)
        monkeypatch.setattr(pool, "MAX_STALLED_CHECKS", 3)
    patch_workers(PROVER, wrap_with(partial(fail_on_trap, trigger_failure)))
    report = checker.check_text(TEXT, timeout=1.5)
    assert [step.verdict for step in report.steps] == ["proved", "unknown", "proved"]
    assert expected_note in report.steps[1].note
    assert not find_descendants(get_server_pid())


@pytest.mark.parametrize("can_fork", [processes.CAN_FORK, False])
def test_cpu_limit_applies_to_calls_from_other_threads(patch_workers, monkeypatch, can_fork):
    monkeypatch.setattr(processes, "CAN_FORK", can_fork)
    patch_workers(PROVER, wrap_with(partial(fail_on_trap, worker_patches.loop_forever)))
    with ThreadPoolExecutor(1) as executor:
        report = executor.submit(checker.check_text, "let trap : real\nstep trap^2 >= 0", timeout=1).result()
    assert "timed out" in report.steps[0].note


def test_watchdog_enforces_cpu_limit_without_interval_timer():
    script = """if True:
        import signal
        from checker.driver.workers.limits import set_cpu_limit
        vars(signal).pop("setitimer", None)
        set_cpu_limit(50)
        assert 0 < set_cpu_limit(0) <= 50
        set_cpu_limit(0.01)
        while True: pass
    """
    exit_code = subprocess.run([sys.executable, "-c", script], timeout=60).returncode
    assert exit_code == limits.WATCHDOG_EXIT_CODE and limits.is_timeout_exit(exit_code)


def test_worker_is_replaced_after_memory_growth(monkeypatch):
    started_processes = []

    def start_and_record(*arguments):
        started_processes.append(processes.start_worker_process(*arguments))
        return started_processes[-1]

    monkeypatch.setattr(pool, "RESTART_GROWTH_BYTES", -(1 << 40))
    monkeypatch.setattr(pool, "start_worker_process", start_and_record)
    assert checker.check_text(TEXT, jobs=1).passed and len(started_processes) >= 3


@linux_only
def test_fork_server_is_reused_and_restarted():
    assert checker.check_text(TEXT, cache=False).passed
    first_pid = get_server_pid()
    assert checker.check_text(TEXT, cache=False).passed and get_server_pid() == first_pid
    assert len(os.listdir(f"/proc/{first_pid}/task")) == 1
    os.kill(first_pid, signal.SIGKILL)
    wait_until(lambda: not is_running(first_pid))
    assert checker.check_text(TEXT, cache=False).passed and get_server_pid() != first_pid


@pytest.mark.parametrize(
    "text",
    [
        "step 9^9^9 > 0",
        "let a, b, c : real\nstep (a + b + c)^1000 >= 0",
        "define f0(t : real) = 1/t\n"
        + "".join(f"define f{i + 1}(t : real) = f{i}(t + 1) + f{i}(2 t)\n" for i in range(40))
        + "let x : real\nstep f40(x) = 0",
    ],
    ids=["tower", "power", "doubling"],
)
def test_oversized_input_is_an_error_or_unknown(text):
    report = checker.check_text(text, timeout=2)
    assert report.errors or report.steps[0].verdict in ("unknown", "proved")


def test_rejects_too_many_statements_in_scope(monkeypatch):
    monkeypatch.setattr("checker.certificate.selection.MAX_STATEMENTS_IN_SCOPE", 3)
    assert [error.line for error in checker.check_text(TEXT).errors] == [3]


@linux_only
def test_interrupt_in_a_finalizer_stops_the_command():
    script = """if True:
        import signal, time, checker.cli
        class Interrupter:
            def __del__(self):
                signal.raise_signal(signal.SIGINT)
        checker.cli.main = lambda: (bool(Interrupter()), time.sleep(20), 0)[-1]
        checker.cli.console()
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 130


@linux_only
@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_command_leaves_no_process_and_no_file(write_file, stop_signal):
    script = """if True:
        import time, checker.prove, checker.cli, pathlib
        checker.prove.find_proof = lambda *_: (pathlib.Path("started").touch(), time.sleep(600))
        checker.cli.console()
    """
    path = write_file("a.proof", TEXT)
    arguments = ["check", path, "--output", "report.txt", "--certificate", "a.json", "--no-cache"]
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments], stderr=subprocess.PIPE, process_group=0
    ) as command:
        try:
            wait_until(Path("started").exists)
            workers = find_descendants(command.pid)
            if stop_signal == signal.SIGINT:  # a terminal sends it to the whole process group
                os.killpg(command.pid, stop_signal)
            else:
                command.send_signal(stop_signal)
            assert command.wait(30) == 130
            assert workers and not any(map(is_running, workers))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)
        assert b"Traceback" not in command.stderr.read()
    assert sorted(os.listdir()) == ["a.proof", "started"]


@linux_only
def test_killed_api_caller_leaves_no_process():
    script = """if True:
        import checker
        checker.check_text("step 1 = 1", cache=False)
        from checker.driver.workers.processes import start_worker_process
        worker = start_worker_process(["checker.prove"], [])
        print(worker.get_pid(), flush=True)
        input()
    """
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as caller:
        worker_pid = int(caller.stdout.readline())
        descendants = find_descendants(caller.pid)
        caller.kill()
    assert worker_pid in descendants and len(descendants) == 2
    wait_until(lambda: not any(map(is_running, descendants)))
