"""An audit from the command line, in order: refuse what is wrong, start Spark, audit, write, tell."""

import atexit
import contextlib
import datetime as dt
import threading
from pathlib import Path

import pyspark.sql  # noqa: F401  before the warm-up thread: two threads that import one package can deadlock

from fidspark import session, store
from fidspark.cli.summary import print_summary
from fidspark.cli.terminal import Progress, complain, say
from fidspark.errors import InputError
from fidspark.report import disclose, load_policy
from fidspark.spec import Spec, load_spec
from fidspark.verdicts.gate import tripped_by

GATE_TRIPPED = 3
_DEMO_MARK = ".fidspark-demo"


def audit_to_folder(
    spec: Spec,
    out: str,
    *,
    previous: str | None = None,
    fail_on: str | None = None,
    overwrite: bool = False,
    reports: bool = True,
    brief: bool = False,
) -> int:
    policy = load_policy(spec.policy)
    provided = session.provided_spark()
    folder = store.locate(store.expand_placeholders(out, dt.datetime.now()), provided)
    with store.claim(folder, overwrite) as claim, Progress() as progress:
        earlier = store.open_previous(store.locate(previous, provided), folder) if previous is not None else None
        progress("Starting Spark")
        threading.Thread(target=_warm_up, daemon=True).start()
        spark = provided or session.get_spark(brief)
        from fidspark.api import run_audit

        result = run_audit(spark, spec, earlier, progress)
        progress("Writing the tables and reports" if reports else "Writing the tables")
        disclosed = result.save(claim, reports) or disclose(result.tables, result.about, policy)
    print_summary(disclosed, result.tables, result.about, folder.location, reports)
    if failed := tripped_by(result.datasets, fail_on):
        complain(f"The gate --fail-on {fail_on} was tripped by {', '.join(failed)}.")
        return GATE_TRIPPED
    return 0


def run_demo(out: Path, patients: int | None) -> int:
    from fidspark.demo import write_demo

    data = out / "data"
    # The demo replaces its own earlier run without being asked, but never anything else.
    if not (data / _DEMO_MARK).exists() and out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty, and is not an earlier demo.", "give --out a new folder.")
    data.mkdir(parents=True, exist_ok=True)
    (data / _DEMO_MARK).touch()
    config = write_demo(data, patients) if patients else write_demo(data)
    code = audit_to_folder(load_spec(config), str(out), overwrite=True, brief=patients is None or patients < 100_000)
    say(f"The demo's config, to copy for your own data: {config}")
    return code


def _warm_up() -> None:
    """Loads the engine and its kernels while the JVM starts."""
    with contextlib.suppress(Exception):  # the audit will meet the same error, and report it
        from numba.core.compiler_lock import global_compiler_lock

        from fidspark import engine  # noqa: F401
        from fidspark.stages.warm_up import warm_up

        atexit.register(global_compiler_lock.acquire)  # LLVM can crash if the process ends while it compiles
        warm_up()
