"""Borrow the user's Spark session, and give it back as it was."""

import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from pyspark import StorageLevel, inheritable_thread_target
from pyspark.sql import DataFrame, SparkSession

from fidspark.session import is_connect

SETTINGS = {
    "spark.sql.session.timeZone": "UTC",  # no daylight saving, and the same days on every machine
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",  # the default of Spark 3 raises, and prints the value
}
_THREADS = 8


class Session(ExitStack):
    """Serverless Spark refuses caching and most settings. The audit then goes on without them."""

    def __init__(self, spark: SparkSession) -> None:
        super().__init__()
        self.spark, self._lock = spark, threading.Lock()

    def set(self, settings: dict[str, str]) -> None:
        for key, value in settings.items():
            with self._lock, suppress(Exception):
                before = self.spark.conf.get(key, None)
                if before != value:
                    self.spark.conf.set(key, value)
                    self.callback(self._restore, key, before)

    def cache(self, frame: DataFrame, level: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> DataFrame:
        self._try_to_cache(frame, level)
        return frame

    def store(self, frame: DataFrame) -> bool:
        """Works the frame out now and keeps it on the executors' disks, if caching is allowed."""
        is_cached = self._try_to_cache(frame, StorageLevel.DISK_ONLY)
        if is_cached:
            frame.count()
        return is_cached

    def _try_to_cache(self, frame: DataFrame, level: StorageLevel) -> bool:
        with suppress(Exception):
            self.callback(frame.persist(level).unpersist)
            return True
        return False

    def _restore(self, key: str, value: str | None) -> None:
        if value is None:
            self.spark.conf.unset(key)
        else:
            self.spark.conf.set(key, value)


@contextmanager
def threads(spark: SparkSession) -> Iterator[Callable[..., Future[Any]]]:
    """A function that starts work in another thread. Its jobs keep the caller's job group, so they can be cancelled."""
    pool = ThreadPoolExecutor(_THREADS)

    def submit(work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Spark session is not provided")  # Spark 3.5 cannot be given one
            return pool.submit(work if is_connect(spark) else inheritable_thread_target(work), *arguments)

    try:
        yield submit
    finally:
        pool.shutdown(cancel_futures=True)
