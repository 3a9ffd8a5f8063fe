"""Borrow the user's Spark session, and give it back as it was."""

from contextlib import ExitStack, suppress

from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession

SETTINGS = {
    "spark.sql.session.timeZone": "UTC",  # no daylight saving, and the same days on every machine
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",  # the default of Spark 3 raises, and prints the value
}


class Session(ExitStack):
    """Serverless Spark refuses caching and most settings. The audit then goes on without them."""

    def __init__(self, spark: SparkSession) -> None:
        super().__init__()
        self.spark = spark

    def set(self, settings: dict[str, str]) -> None:
        for key, value in settings.items():
            with suppress(Exception):
                before = self.spark.conf.get(key, None)
                if before != value:
                    self.spark.conf.set(key, value)
                    self.callback(self._restore, key, before)

    def cache(self, frame: DataFrame, level: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> DataFrame:
        with suppress(Exception):
            frame = frame.persist(level)
            self.callback(frame.unpersist)
        return frame

    def _restore(self, key: str, value: str | None) -> None:
        if value is None:
            self.spark.conf.unset(key)
        else:
            self.spark.conf.set(key, value)
