"""The small Spark programs that are timed beside fidspark's commands. They start Spark with fidspark's settings."""

import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from fidspark.session import get_spark


def bare() -> None:
    """A session that runs one pandas UDF."""

    def doubled(values: pd.Series) -> pd.Series:
        return values * 2

    spark = get_spark(brief=True)
    udf: Any = F.pandas_udf(doubled, "long")  # type: ignore[call-overload]
    spark.range(1_000).select(F.sum(udf("id"))).collect()


def floor(config_path: str) -> None:
    """Read every table of every dataset, shuffle by patient, sort, and hand the rows to a UDF that does nothing."""
    spark, config = get_spark(), _load(config_path)

    def nothing(batches: Iterator[Any]) -> Iterator[Any]:
        for _ in batches:
            pass
        yield from ()

    def shuffled(source: str | dict[str, str]) -> DataFrame:
        tables = [_read(spark, path) for path in (source.values() if isinstance(source, dict) else [source])]
        rows = reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), tables)
        # A stated count, or adaptive execution may leave a core idle. Sixteen was the quickest on the reference work.
        return rows.repartition(16, config["patient"]).sortWithinPartitions(config["patient"], config["time"]["column"])

    datasets = map(shuffled, _sources(config))
    _discard(reduce(DataFrame.union, (rows.mapInArrow(nothing, "none int") for rows in datasets)))


def api(config_path: str, out: str) -> None:
    """`fidspark.audit` on DataFrames, and its result written."""
    import fidspark

    spark, config = get_spark(), _load(config_path)

    def frames(source: str | dict[str, str]) -> Any:
        return (
            {name: frames(path) for name, path in source.items()} if isinstance(source, dict) else _read(spark, source)
        )

    fidspark.audit(frames(config.pop("real")), frames(config.pop("synthetic")), config).write(out)


def udfs(config_path: str) -> None:
    """Entropy, slope and one DTW distance for every trajectory of every dataset, with the public UDFs."""
    from fidspark.functions import dtw, sample_entropy, trend_slope

    spark, config = get_spark(), _load(config_path)
    measured = [
        _measurements(_read(spark, source["events"] if isinstance(source, dict) else source), config)
        .groupBy(config["patient"], "code")
        .agg(F.sort_array(F.collect_list(F.struct(config["time"]["column"], "value"))).alias("points"))
        .select(F.col("points.value").alias("values"))
        for source in _sources(config)
    ]
    trajectories = reduce(DataFrame.union, measured)
    _discard(trajectories.select(sample_entropy("values"), trend_slope("values"), dtw("values", F.reverse("values"))))


def _measurements(events: DataFrame, config: dict[str, Any]) -> DataFrame:
    if "long" in config:
        return events
    present = [name for name in config["variables"] if name in events.columns]
    return events.unpivot([config["patient"], config["time"]["column"]], present, "code", "value")


def _load(config_path: str) -> dict[str, Any]:
    return yaml.safe_load(Path(config_path).read_text())


def _sources(config: dict[str, Any]) -> list[Any]:
    return [config["real"], *config["synthetic"].values()]


def _read(spark: SparkSession, folder: str) -> DataFrame:
    sample = next(Path(folder).glob("*.csv"), None)
    if sample is None:
        return spark.read.parquet(folder)
    # Spark would read every row once more to infer the types.
    types = {"i": "long", "f": "double", "O": "string"}
    schema = ", ".join(f"{name} {types[dtype.kind]}" for name, dtype in pd.read_csv(sample, nrows=1_000).dtypes.items())
    return spark.read.csv(folder, schema, header=True)


def _discard(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
