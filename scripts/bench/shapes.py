"""Inputs unlike the reference work. Each shape writes its data, if need be, and returns its config."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from fidspark.demo import CLAIMS_SPEC, SPEC, simulate, simulate_claims
from fidspark.demo.clinic import VARIABLES
from scripts.bench.data import FILES, Config, Store, clinic_parts, two_sides, write_shuffled

CLAIMS_PART = 250_000


def variables(store: Store, patients: int) -> Config:
    """200 variables"""
    origins = {f"{VARIABLES[index % 7]}{index // 7}": (VARIABLES[index % 7], index // 7) for index in range(200)}

    def parts(seed: int) -> Iterator[pd.DataFrame]:
        draws = [simulate(patients, [seed, draw], visits=10) for draw in range(29)]
        columns = pd.DataFrame({name: draws[draw][origin] for name, (origin, draw) in origins.items()})
        yield draws[0].drop(columns=VARIABLES).join(columns)

    described = {name: SPEC["variables"][origin] for name, (origin, _) in origins.items()}
    return two_sides(lambda seed: store.parquet(f"variables-{patients}-{seed}", parts(seed)), variables=described)


def levels(store: Store, patients: int) -> Config:
    """a covariate with 300 levels"""
    sites = np.array([f"site {index:03}" for index in range(300)], object)

    def source(seed: int) -> str:
        parts = (part.assign(site=sites[part["patient"] % 300]) for part in clinic_parts(patients, seed))
        return store.parquet(f"levels-{patients}-{seed}", parts)

    return two_sides(source, covariates={**SPEC["covariates"], "site": {}})


def steps(store: Store, patients: int) -> Config:
    """1,000 steps"""
    return two_sides(store.clinics(patients, visits=1_000))


def datasets(store: Store, patients: int) -> Config:
    """ten synthetic datasets, ragged"""
    real, *others = map(store.clinics(patients, visits=None), range(11))
    return {"real": real, "synthetic": {f"generator{index}": path for index, path in enumerate(others)}, **SPEC}


def baselines(store: Store, patients: int) -> Config:
    """all five baselines, ragged"""
    names = ["bootstrap", "permute-10", "permute-90", "shuffle-time", "random"]
    return two_sides(store.clinics(patients, visits=None), baselines=names)


def claims(store: Store, members: int) -> Config:
    """claims with enrolment, 60 months, 5% active"""

    def source(seed: int) -> dict[str, str]:
        tables = ("events", "patients", "enrolment")

        def write(folder: Path) -> None:
            starts = range(0, members, CLAIMS_PART)
            parts = [simulate_claims(min(CLAIMS_PART, members - at), [seed, at], first_id=at) for at in starts]
            for name in tables:
                (folder / name).mkdir()
                write_shuffled([pd.concat(getattr(part, name) for part in parts)], folder / name)

        folder = store.cached(f"claims-{members}-{seed}", write)
        return {name: str(folder / name) for name in tables}

    return two_sides(source, CLAIMS_SPEC)


def long_csv(store: Store, patients: int) -> Config:
    """CSV with a row for each measurement"""

    def source(seed: int) -> str:
        def write(folder: Path) -> None:
            keys = ["patient", "month", *SPEC["covariates"]]
            rows = simulate(patients, seed, visits=10).melt(keys, var_name="code").sample(frac=1, random_state=seed)
            for index in range(FILES):
                rows[index::FILES].to_csv(folder / f"part-{index}.csv", index=False)

        return str(store.cached(f"long-{patients}-{seed}", write))

    return two_sides(source, long={"variable": "code", "value": "value"})


def skew_rows(store: Store, patients: int) -> Config:
    """one patient with 1,000 times the rows, in the same ten steps"""
    return _one_long_patient(store, patients, visits=10, months_apart=0.001)


def skew_steps(store: Store, patients: int) -> Config:
    """one patient with 4,000 steps, the rest with four"""
    return _one_long_patient(store, patients, visits=4, months_apart=1.0)


def _one_long_patient(store: Store, patients: int, visits: int, months_apart: float) -> Config:
    def parts(seed: int) -> Iterator[pd.DataFrame]:
        long = simulate(1, seed, visits=1_000 * visits, first_id=patients - 1)
        yield pd.concat([*clinic_parts(patients - 1, seed, visits), long.assign(month=long["month"] * months_apart)])

    return two_sides(lambda seed: store.parquet(f"skew-{patients}x{visits}-{seed}", parts(seed)))


# Each shape with its patients a dataset.
SHAPES: dict[str, tuple[Callable[[Store, int], Config], int]] = {
    "variables": (variables, 10_000),
    "levels": (levels, 100_000),
    "steps": (steps, 2_000),
    "datasets": (datasets, 20_000),
    "baselines": (baselines, 50_000),
    "claims": (claims, 1_000_000),
    "long-csv": (long_csv, 30_000),
    "skew-rows": (skew_rows, 100_000),
    "skew-steps": (skew_steps, 100_000),
}
