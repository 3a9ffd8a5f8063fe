"""The papers' metrics with `groupBy(patient).applyInPandas`. Arguments: REAL SYNTHETIC OUT TIMES."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fidspark.demo.clinic import VARIABLES
from fidspark.session import get_spark
from scripts.bench.peers.clock import Clock
from scripts.bench.peers.patient import MEASURES, VIEWS, measures
from scripts.bench.peers.samples import DTW_SAMPLE, Clusters, compare_samples, stacked
from scripts.bench.peers.scores import AGE_BINS, AGE_LEVELS, COVARIATES, LEVEL, scores

KEYS = ["dataset", "patient", *COVARIATES[1:]]


def main(real: str, synthetic: str, out: Path, times: float) -> None:
    out.mkdir()
    spark, clock = get_spark(), Clock()
    sides = [
        spark.read.parquet(path).withColumn("dataset", F.lit(name))
        for name, path in {"real": real, "synthetic": synthetic}.items()
    ]
    # Drawing the samples would also take longer on all the patients; the peer is let off that.
    clusters = compare_samples([_sample(side) for side in sides], clock)

    young, middle, old = AGE_LEVELS
    age = F.when(F.col("age") < AGE_BINS[1], young).when(F.col("age") < AGE_BINS[2], middle).otherwise(old)
    events = sides[0].union(sides[1]).withColumn("age", age)

    def measure(events: DataFrame) -> None:
        path = str(out / "patients.parquet")
        _patients(events, clusters).write.mode("overwrite").parquet(path)
        series = _means_by_level(events, VARIABLES, "month")
        scores(series, _means_by_level(spark.read.parquet(path), MEASURES)).to_parquet(out / "scores.parquet")

    few = events.where(F.col("patient") < 50)
    clock.scaled("series, entropy, trends, assignment, writing", times, measure, few, events)
    clock.write(out)


def _sample(events: DataFrame) -> np.ndarray:
    chosen = events.select("patient").distinct().orderBy(F.xxhash64("patient")).limit(DTW_SAMPLE)
    return stacked(events.join(F.broadcast(chosen), "patient", "inner").orderBy("patient", "month").toPandas())


def _patients(events: DataFrame, clusters: Clusters) -> DataFrame:
    labels = [f"cluster_{view}" for view in VIEWS]
    types = {**dict.fromkeys(KEYS, "string"), "patient": "long", **dict.fromkeys(MEASURES, "double")}
    types |= dict.fromkeys(labels, "long")

    def one_patient(key, visits):  # type: ignore[no-untyped-def]  # Spark would read annotations as a UDF type
        months = visits["month"].to_numpy()
        order = months.argsort()
        values = visits[VARIABLES].to_numpy(float)[order]
        nearest = [label[0] for label in clusters.assign(values[None]).values()]
        return pd.DataFrame([[*key, *measures(months[order], values), *nearest]], columns=list(types))

    # A stated count, or adaptive execution would give this small shuffle to one core.
    spread = events.repartition(int(events.sparkSession.conf.get("spark.sql.shuffle.partitions") or 1), *KEYS)
    return spread.groupBy(*KEYS).applyInPandas(one_patient, ", ".join(map(" ".join, types.items())))


def _means_by_level(frame: DataFrame, columns: list[str], *keys: str) -> pd.DataFrame:
    levels = {name: F.lit(name) if name == "(all)" else F.col(name) for name in COVARIATES}
    memberships = F.create_map(*(part for name, level in levels.items() for part in (F.lit(name), level)))
    return (
        frame.select("dataset", *keys, *columns, F.explode(memberships).alias(*LEVEL))
        .groupBy("dataset", *LEVEL, *keys)
        .agg(F.count("*").alias("patients"), *(F.avg(name).alias(name) for name in columns))
        .toPandas()
    )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), float(sys.argv[4]))
