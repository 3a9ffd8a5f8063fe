"""Runs a command as a whole process, and measures its wall time and each part's peak memory."""

import contextlib
import os
import signal
import subprocess
import sys
import sysconfig
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[2]
HEAP = "4g"
ROLES = ("driver", "JVM", "worker")
_POLL_SECONDS = 0.5

Command = Sequence[str | Path]


class Run(NamedTuple):
    seconds: float
    megabytes: dict[str, float]  # the largest peak resident size of any one process, by role

    def memory(self) -> dict[str, str]:
        return {f"Peak {role} (MB)": f"{self.megabytes[role]:,.0f}" for role in ROLES}


class Failed(SystemExit):
    """Ends the benchmark with one line, unless it is caught."""


def module(name: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-m", name, *arguments]


def program(name: str, *arguments: str | Path) -> Command:
    return module("scripts.bench.programs", name, *arguments)


def audit(config: Path, out: Path, *flags: str) -> Command:
    return module("fidspark", "audit", config, "--out", out, *flags)


def submit(config: Path, out: Path) -> Command:
    launcher = Path(sysconfig.get_path("scripts"), "spark-submit")
    return [launcher, "--master", "local[*]", "--conf", "spark.ui.enabled=false", "jobs/audit.py", config, "--out", out]


def run(command: Command, out: Path) -> Run:
    """What the command prints is kept beside `out`, in a .log file."""
    log = out.with_suffix(".log")
    peaks = dict.fromkeys(ROLES, 0.0)
    started = time.perf_counter()
    with log.open("wb") as output:
        child = subprocess.Popen(command, cwd=CHECKOUT, env=_environment(), stdout=output, stderr=output)
    try:
        while child.returncode is None:
            for role, megabytes in _memory(child.pid):
                peaks[role] = max(peaks[role], megabytes)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)
    finally:
        child.send_signal(signal.SIGINT)  # does nothing once it has ended
    if child.returncode:
        raise Failed(f"exit {child.returncode}: see {log}")
    return Run(time.perf_counter() - started, peaks)


def _environment() -> dict[str, str]:
    return os.environ | {
        "PYTHONPATH": str(CHECKOUT),
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_DRIVER_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_DRIVER_MEMORY": HEAP,
    }


def _memory(root: int) -> Iterator[tuple[str, float]]:
    children = defaultdict(list)
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):  # it ended meanwhile
            children[int(stat.read_text().rpartition(")")[2].split()[1])].append(int(stat.parent.name))
    pending = [(root, False)]
    while pending:
        pid, under_jvm = pending.pop()
        try:
            name, *arguments = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
            kilobytes = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
        except (OSError, IndexError):
            continue
        is_jvm = name.endswith("java")
        pending += [(child, under_jvm or is_jvm) for child in children[pid]]
        # The JVM starts its workers as modules. Under spark-submit it starts the driver too, but as a script.
        yield "JVM" if is_jvm else "worker" if under_jvm and "-m" in arguments else "driver", kilobytes / 1024
