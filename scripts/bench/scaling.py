"""The largest and the smallest jobs."""

from collections.abc import Iterator
from typing import Any

from fidspark.demo import SPEC
from scripts.bench import process
from scripts.bench.data import Store, clinic_parts, two_sides
from scripts.markdown import show


def growth(store: Store, patients: list[int]) -> None:
    """Time and peak memory of the default audit as the patients multiply."""

    def rows() -> Iterator[dict[str, str]]:
        before = None
        for size in patients:
            name = f"growth-{size}"
            config, out = store.config(name, two_sides(store.clinics(size))), store.out(name)
            run = process.run(process.audit(config, out), out)
            longer = f"{run.seconds / before.seconds:.1f}x" if before else ""
            yield {"Patients a side": f"{size:,}", "Seconds": f"{run.seconds:.1f}", "Growth": longer, **run.memory()}
            before = run

    note = f"The default audit of 10 visits, 7 variables and 3 covariates, with a JVM heap of {process.HEAP}. "
    show("Growth", note + "Memory is the peak resident size; the worker is the largest one.", rows())


def dtw(store: Store, pairs: int, clustered: int) -> None:
    """All-pairs DTW, and DTW k-means with every trajectory assigned."""

    def rows() -> Iterator[dict[str, str]]:
        if pairs:
            work = f"All pairs of {pairs:,} by {pairs:,}, and real by real, 10 steps"
            yield {"Work": work, **_one_variable(store, pairs, 10, metrics=["dtw"], dtw={"sample": "all"})}
        if clustered:
            work = f"k-means on {clustered:,} trajectories, half of them real, 48 steps"
            yield {"Work": work, **_one_variable(store, clustered // 2, 48, metrics=["clusters"])}

    show("DTW", "Whole processes on one variable, with no checks and no report.", rows())


def demo(store: Store, repeats: int) -> None:
    """The demo against a bare Spark session that runs one pandas UDF."""

    def rows() -> Iterator[dict[str, object]]:
        for repeat in range(repeats):
            bare = process.run(process.program("bare"), store.out("bare")).seconds
            out = store.out("demo")
            whole = process.run(process.module("fidspark", "demo", "--out", out), out).seconds
            times = {"Bare session (s)": f"{bare:.1f}", "`fidspark demo` (s)": f"{whole:.1f}"}
            yield {"Run": repeat + 1, **times, "Ratio": f"{whole / bare:.1f}x"}

    show("A small job", "The first run on a machine also compiles the kernels.", rows())


def _one_variable(store: Store, patients: int, visits: int, **settings: Any) -> dict[str, str]:
    def source(seed: int) -> str:
        parts = (part[["patient", "month", "heartrate"]] for part in clinic_parts(patients, seed, visits))
        return store.parquet(f"heartrate-{patients}x{visits}-{seed}", parts)

    name = f"dtw-{patients}x{visits}"
    variables = {"heartrate": SPEC["variables"]["heartrate"]}
    config = store.config(name, two_sides(source, variables=variables, covariates=[], checks=[], **settings))
    out = store.out(name)
    run = process.run(process.audit(config, out, "--no-report"), out)
    return {"Seconds": f"{run.seconds:.1f}", **run.memory()}
