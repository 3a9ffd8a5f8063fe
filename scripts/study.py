"""How often the verdicts are right, on simulated data whose true differences are known. Prints Markdown.

Every audit is seeded and runs without Spark. Each part can be imported and run smaller; it returns its tables.
"""

import argparse
import multiprocessing
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from fidspark.demo import SPEC, simulate, simulate_claims
from fidspark.demo.claims import PANEL_SPEC
from fidspark.demo.faults import FAULTS, Fault
from fidspark.tables import ALL, DIFFERS, MATCHES, MEAN, UNCLEAR
from scripts.markdown import show
from tests.harness import audit_frames

RUNS = 20
PATIENTS = 20_000
# Real patients, synthetic patients, and the multiple of `runs` that is spent on them.
SIZES = [
    (100, 100, 2),
    (100, 1_000, 1.5),
    (1_000, 100, 1.5),
    (1_000, 1_000, 2),
    (500, 5_000, 1),
    (5_000, 500, 1),
    (10_000, 10_000, 0.5),
    (5_000, 50_000, 0.25),
    (50_000, 5_000, 0.25),
    (50_000, 50_000, 0.25),
]
# The size at which each fault's true effect is 1.1 times the default tolerance.
JUST_ABOVE_TOLERANCE = {
    "shift": 0.11,
    "subgroup_shift": 0.11,
    "spike": 0.11,
    "variance_shrunk": 0.11,
    "flag_doubled": 0.11,
    "decoupled": 0.11 / 0.644,  # the part of the correlation that the pressures' common course makes
    "missing_level": 0.11 / (1 - 0.89 * 0.05),  # the total shrinks with the level
    "impossible_values": 0.011,
    "exact_copies": 0.0011,
}
SERIES_METRICS = ["rmse", "pearson", "ds", "sts"]
SIDES = ["Real", "Synthetic"]

Mapper = Callable[..., Iterable[Any]]


class Table(NamedTuple):
    title: str
    note: str
    frame: pd.DataFrame  # a column whose name ends in % holds shares from 0 to 1


def false_alarms(
    runs: int = RUNS, mapper: Mapper = map, sizes: Sequence[tuple[int, int, float]] = SIZES
) -> list[Table]:
    audits, scores = _faithful_audits(sizes, runs, mapper)
    together = audits.assign(Real="all", Synthetic="all")
    coverage = scores.groupby("metric", as_index=False).agg(
        **{"Scores": ("covered", "size"), "Inside the band %": ("covered", "mean")}
    )
    note = "Independent samples of one population, with a rare flag, a skewed cost, skipped visits and dropout."
    return [
        Table("False alarms", note, _means(pd.concat([audits, together]), SIDES)),
        Table("Noise bands", "Every score with a band in those audits. The bands should hold 95%.", coverage),
    ]


def extremes(runs: int = RUNS, mapper: Mapper = map, many: int = 1_000_000) -> list[Table]:
    audits, _ = _faithful_audits([(many, many, 0), (50, 50, 1)], runs, mapper)
    note = "Faithful data. Many patients should be `matches`, and fifty `unclear`."
    return [Table("Many patients and few", note, _means(audits, SIDES))]


def false_comfort(runs: int = RUNS, mapper: Mapper = map, patients: int = PATIENTS) -> list[Table]:
    faults = {name: FAULTS[name].sized(size) for name, size in JUST_ABOVE_TOLERANCE.items()}
    columns = ["Finding matches %", "Named %"]
    note = (
        f"{patients:,} patients a side, and a true effect of 1.1 times the tolerance. The finding is the one about the "
        "faulty variable and level. It is the stricter test, since any other finding may keep a dataset from matching."
    )
    return [Table("False comfort", note, _fault_shares(faults, patients, runs, mapper, columns))]


def power(
    runs: int = RUNS, mapper: Mapper = map, patients: int = PATIENTS, faults: Mapping[str, Fault] = FAULTS
) -> list[Table]:
    columns = ["Dataset differs %", "Named %", "Named in a headline %", "Headlines"]
    note = (
        f"{patients:,} patients a side. A fault is named when the finding with its check, variable and level differs. "
        "One fault should make about one headline."
    )
    return [Table("Power", note, _fault_shares(faults, patients, runs, mapper, columns))]


def sparse_claims(runs: int = RUNS, mapper: Mapper = map, members: int = PATIENTS) -> list[Table]:
    audits = pd.concat(mapper(partial(_claims_audit, members), range(max(runs // 4, 1))))
    note = (
        f"{members:,} members over 24 months, with one trend for every race. The scores are means over races and "
        "diagnoses. They barely tell `permute-90` from a faithful sample; `dynamics` should."
    )
    return [Table("Sparse claims", note, _means(audits, ["Dataset"]))]


def _faithful_audits(
    sizes: Sequence[tuple[int, int, float]], runs: int, mapper: Mapper
) -> tuple[pd.DataFrame, pd.DataFrame]:
    trials = [(real, other, run) for real, other, times in sizes for run in range(max(round(times * runs), 1))]
    audits, scores = zip(*mapper(_faithful_audit, *zip(*trials, strict=True)), strict=True)
    return pd.DataFrame(audits), pd.concat(scores)


def _faithful_audit(real: int, synthetic: int, run: int) -> tuple[dict[str, Any], pd.DataFrame]:
    rng = _generator("faithful", real, synthetic, run)
    result = audit_frames(simulate(real, rng), {"synthetic": simulate(synthetic, rng)}, {**SPEC, "seed": run})
    audit = {
        "Real": f"{real:,}",
        "Synthetic": f"{synthetic:,}",
        **{
            f"`{verdict}` %": result.about["verdicts"]["synthetic"] == verdict
            for verdict in (DIFFERS, UNCLEAR, MATCHES)
        },
        "Any adjusted p < 0.05 %": (result.tables["findings"]["p_adjusted"] < 0.05).any(),
    }
    scores = result.tables["scores"].dropna(subset=["value", "noise_low", "noise_high"])
    return audit, scores[["metric"]].assign(covered=scores["value"].between(scores["noise_low"], scores["noise_high"]))


def _fault_shares(
    faults: Mapping[str, Fault], patients: int, runs: int, mapper: Mapper, columns: list[str]
) -> pd.DataFrame:
    keys = ["Fault", "Should be named by"]
    return _means(pd.concat(mapper(partial(_fault_audit, faults, patients), range(runs)))[keys + columns], keys)


def _fault_audit(faults: Mapping[str, Fault], patients: int, run: int) -> pd.DataFrame:
    real = simulate(patients, _generator("real", patients, run))
    synthetic = {}
    for name, fault in faults.items():
        rng = _generator(name, fault.size, patients, run)
        synthetic[name] = fault(simulate(patients, rng), real, rng)
    result = audit_frames(real, synthetic, {**SPEC, "seed": run})
    rows = []
    for name, fault in faults.items():
        findings = result.tables["findings"].query("dataset == @name")
        relevant = _about(fault, findings)
        named = relevant[relevant["verdict"] == DIFFERS]
        where = [f"`{fault.check}`", fault.variable, fault.level != ALL and f"{fault.covariate} {fault.level}"]
        rows.append(
            {
                "Fault": name.replace("_", " "),
                "Should be named by": ", ".join(part for part in where if part),
                "Dataset differs %": result.about["verdicts"][name] == DIFFERS,
                # With no finding at all the fault went unseen, which is comfort too.
                "Finding matches %": (relevant["verdict"] == MATCHES).all(),
                "Named %": len(named) > 0,
                "Named in a headline %": named["headline"].any(),
                "Headlines": findings["headline"].eq(True).sum(),
            }
        )
    return pd.DataFrame(rows)


def _about(fault: Fault, findings: pd.DataFrame) -> pd.DataFrame:
    """The findings with the fault's check, variable and level."""
    chosen = findings[["check", "covariate", "level"]].eq([fault.check, fault.covariate, fault.level]).all(axis=1)
    if fault.variable:
        chosen &= findings[["variable", "partner"]].eq(fault.variable).any(axis=1)
    return findings[chosen]


def _claims_audit(members: int, run: int) -> pd.DataFrame:
    real, faithful = (simulate_claims(members, [run, side], months=24).panel() for side in (0, 1))
    result = audit_frames(real, {"faithful": faithful}, {**PANEL_SPEC, "baselines": ["permute-90"], "seed": run})
    scores, findings = result.tables["scores"], result.tables["findings"]
    means = scores[scores["level"] == MEAN].groupby(["dataset", "metric"])["value"].mean()
    caught = findings["dataset"][(findings["check"] == "dynamics") & (findings["verdict"] == DIFFERS)]
    return pd.DataFrame(
        {
            "Dataset": name,
            **{f"`{metric}`": means[name, metric] for metric in SERIES_METRICS},
            "`dynamics` differs %": name in set(caught),
        }
        for name in ("faithful", "permute-90")
    )


def _generator(*labels: object) -> np.random.Generator:
    """Seeded by what it is for, so that a result does not depend on which other parts ran."""
    return np.random.default_rng(zlib.crc32(repr(labels).encode()))


def _means(audits: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = audits.groupby(keys, sort=False)
    return groups.size().to_frame("Audits").join(groups.mean()).reset_index()


def _cells(row: Mapping[Any, Any]) -> dict[str, str]:
    def cell(column: str, value: Any) -> str:
        return f"{value:.1%}" if column.endswith("%") else f"{value:.3g}" if isinstance(value, float) else str(value)

    return {column.removesuffix(" %"): cell(column, value) for column, value in row.items()}


PARTS: dict[str, Callable[[int, Mapper], list[Table]]] = {
    part.__name__.replace("_", "-"): part for part in (false_alarms, false_comfort, extremes, power, sparse_claims)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=RUNS, help="audits for a typical row; larger rows take fewer")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    options = parser.parse_args()
    # Fresh processes, so that each reads this setting and keeps to one core.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for name in options.only:
            for title, note, frame in PARTS[name](options.runs, pool.map):
                show(title, note, map(_cells, frame.to_dict("records")))


if __name__ == "__main__":
    main()
