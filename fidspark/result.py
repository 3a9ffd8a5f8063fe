"""What an audit returns, and how it becomes a run folder."""

import datetime as dt
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from fidspark import report, store
from fidspark.failures import discreet
from fidspark.remote_table import RemoteTable
from fidspark.store.manifest import INTERNAL, RELEASE
from fidspark.tables import Tables

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

REPORT = f"{INTERNAL}/report.html"


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """An audit's tables. Each is a pandas attribute, such as `.findings`, except `.patients`, which stays in Spark."""

    tables: Tables
    about: dict[str, Any]
    _patients: RemoteTable
    policy: str
    close: Callable[[], None]  # frees what Spark has cached for `patients`; the tables stay usable

    @property
    def patients(self) -> "DataFrame":
        return self._patients.frame

    @property
    def verdicts(self) -> dict[str, str]:
        return dict(self.about["verdicts"])

    def write(self, folder: str | os.PathLike[str], *, overwrite: bool = False, reports: bool = True) -> str:
        """Writes the run folder, as `fidspark audit --out` does, and returns its location."""
        location = store.expand_placeholders(os.fspath(folder), dt.datetime.now())
        with store.claim(store.locate(location, self._patients.source.sparkSession), overwrite) as claim:
            self.save(claim, reports)
        return claim.folder.location

    def save(self, claim: store.Claim, reports: bool) -> report.Disclosed | None:
        """Writes the run to a folder that is already claimed, and returns what was released, if anything."""
        started = time.perf_counter()
        about, disclosed = dict(self.about), None
        with discreet(), ThreadPoolExecutor(1) as background:
            # Spark writes while the driver draws.
            patients = background.submit(store.stage_patients, claim, self._patients, about["run"])
            store.stage_tables(claim, self.tables, about["run"])
            if reports:
                claim.stage(REPORT, report.internal_report(self.tables, about).encode())
                disclosed = report.disclose(self.tables, about, report.load_policy(self.policy))
                about |= _stage_release(claim, disclosed, self.policy)
            patients.result()
        about["timings"] = {**about.get("timings", {}), "write": round(time.perf_counter() - started, 2)}
        claim.finish(about)
        return disclosed

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"A result has no {name!r}. Its tables are {', '.join(tables)} and patients.")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<fidspark.Result {self.verdicts}; tables: {', '.join(self.tables)}, patients>"

    def _repr_html_(self) -> str:
        return report.first_screen(self.tables, self.about)


def rebuild_release(folder: store.Folder, policy: str | None) -> None:
    """Replaces a finished run's release/ from its stored tables. By default the policy is the one in its config."""
    if not folder.children():
        store.open_run(folder)  # says so, before a claim would create the folder
    with store.claim(folder, overwrite=True) as claim:
        run = store.open_run(folder)
        name = policy or run.about["config"]["policy"]
        released = _stage_release(claim, report.disclose(run.tables(), run.about, report.load_policy(name)), name)
        claim.finish(run.about | released, keep=[file for file in run.manifest["files"] if file.startswith(INTERNAL)])


def _stage_release(claim: store.Claim, disclosed: report.Disclosed, policy: str) -> dict[str, Any]:
    """Returns what the manifest says about the release."""
    for name, content in report.folder_of(disclosed).items():
        claim.stage(f"{RELEASE}/{name}", content)
    return {"release": {"policy": policy, "rules": disclosed.policy.model_dump()}}
