"""Runs `stepcheck` in a subprocess with resource limits."""

import json
import resource
import subprocess
import sys
from functools import partial

MAX_DATA_BYTES = 2 << 30


def set_resource_limits(cpu_seconds):
    """Limits this process and each child to `MAX_DATA_BYTES` and, unless it is None, to `cpu_seconds`."""
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES))
    if cpu_seconds:
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))


def run_stepcheck(*arguments, cpu_seconds=None):
    """Returns the completed process of `stepcheck *arguments`, which must end within `cpu_seconds` and not crash."""
    command = [sys.executable, "-m", "checker", *map(str, arguments)]
    process = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=partial(set_resource_limits, cpu_seconds)
    )
    assert process.returncode in (0, 1, 2) and "Traceback" not in process.stderr, (process.returncode, process.stderr)
    return process


def run_check(*arguments, cpu_seconds=None):
    """Returns the JSON report of `stepcheck check *arguments`, without a cache and within `cpu_seconds`."""
    process = run_stepcheck("check", *arguments, "--no-cache", "--format", "json", cpu_seconds=cpu_seconds)
    return json.loads(process.stdout)
