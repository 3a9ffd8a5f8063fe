"""The audit, called from Python."""

import datetime as dt
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fidspark import engine
from fidspark.failures import discreet
from fidspark.report import load_policy
from fidspark.result import Result
from fidspark.session import get_spark
from fidspark.spec import Spec, load_spec
from fidspark.store import StoredRun, locate, open_previous
from fidspark.store.manifest import versions
from fidspark.verdicts.changes import changes

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def audit(
    real: Any = None,
    synthetic: Any = None,
    spec: Mapping[str, Any] | str | Path | None = None,
    *,
    previous: str | Path | None = None,
    progress: Callable[[str], None] | None = None,
    **settings: Any,
) -> Result:
    """Audits synthetic datasets against the real one, on the active Spark session or a new local one.

    `real` and the values of `synthetic`, a mapping from names, are Spark or pandas DataFrames or paths. `spec` is a
    config, as a mapping or a file, and any other keyword overrides the config key of that name. `previous` is an
    earlier run's folder to compare with. `progress` is called with a short phrase as each stage starts.

        result = fidspark.audit(real, {"timegan": synthetic}, patient="subject_id", time="charttime")
    """
    sources = {key: source for key, source in {"real": real, "synthetic": synthetic}.items() if source is not None}
    loaded = load_spec(spec, settings | sources)
    load_policy(loaded.policy)  # a wrong name should not wait until the work is done
    spark = get_spark()
    earlier = None if previous is None else open_previous(locate(previous, spark))
    return run_audit(spark, loaded, earlier, progress or (lambda _: None))


def run_audit(spark: "SparkSession", spec: Spec, previous: StoredRun | None, progress: Callable[[str], None]) -> Result:
    started = dt.datetime.now(dt.UTC)
    run = {"id": f"{started:%Y%m%dT%H%M%S}-{secrets.token_hex(3)}", "time": started.isoformat(timespec="milliseconds")}
    previous_findings = previous.table("findings") if previous else None
    with discreet():
        outcome = engine.run(spark, spec, progress)
    tables = {name: frame for name, frame in outcome.tables.items() if name != "changes"}
    about = {"run": run, "versions": versions(spark.version), **outcome.about}
    if previous:
        tables["changes"] = changes(tables, previous_findings)
        about["previous"] = previous.manifest["run"]
    return Result(tables, about, outcome.patients, spec.policy, outcome.free)
