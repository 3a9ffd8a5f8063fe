"""Says what went wrong unexpectedly without the error's message, in which Spark and pandas quote the data."""

import contextlib
import logging
import os
import re
import traceback
from collections.abc import Iterator

_SPARK_PACKAGES = ("pyspark", "py4j", "grpc")
_QUOTING_LOGGERS = ("DataFrameQueryContextLogger", "SQLQueryContextLogger")
_ADVICE = {
    "No space left on device": "A disk is full. Free space under the output folder and Spark's spark.local.dir.",
    "OutOfMemoryError": "Spark ran out of memory. Raise spark.driver.memory, or spark.executor.memory on a cluster.",
    "Python worker exited unexpectedly": "A Python worker died, most often for lack of memory outside the JVM.",
    "No module named 'fidspark": "The executors do not have fidspark. Ship it as docs/clusters.md describes.",
    "PYTHON_VERSION_MISMATCH": "The driver and the executors run different Python versions. Set PYSPARK_PYTHON.",
    "Connection refused": "Spark, or a filesystem that it uses, stopped or could not be reached.",
    "Permission denied": "Spark was not allowed to read or write a file.",
}


class SparkFailure(Exception):
    """Spark failed. The message holds no data; `original` has Spark's own error, which may."""

    def __init__(self, original: Exception) -> None:
        super().__init__(describe(original))
        self.original = original


@contextlib.contextmanager
def discreet() -> Iterator[None]:
    """Turns Spark's errors into SparkFailure, and keeps PySpark from logging them."""

    def drop(_: logging.LogRecord) -> bool:
        return False

    loggers = [_pyspark_logger(name) for name in _QUOTING_LOGGERS]
    for logger in loggers:
        logger.addFilter(drop)
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] in _SPARK_PACKAGES:
            raise SparkFailure(error) from None
        raise
    finally:
        for logger in loggers:
            logger.removeFilter(drop)


def _pyspark_logger(name: str) -> logging.Logger:
    try:
        from pyspark.logger import PySparkLogger
    except ImportError:  # before Spark 4
        return logging.getLogger(name)
    return PySparkLogger.getLogger(name)


def describe(error: BaseException) -> str:
    """The kind of error and the places in fidspark that it passed through."""
    if isinstance(error, SparkFailure):
        return str(error)
    try:
        message = str(error)
    except Exception:  # py4j asks the JVM for the message, and the JVM may be gone
        message = "Connection refused"
    kinds = [type(error).__name__, *_condition(error)]
    kinds += re.findall(r"^(?:Caused by: |: )((?:java|org|scala)\.[\w.]+(?:Exception|Error))\b", message, re.MULTILINE)
    # Spark 3.5 gives a failed task's condition only here.
    kinds += re.findall(r"^Caused by: org\.apache\.spark\.[\w.]+: \[([A-Z_.]+)\]", message, re.MULTILINE)
    kinds += re.findall(r"^([A-Z][A-Za-z]+Error):", message, re.MULTILINE)
    trace = "".join(traceback.format_tb(error.__traceback__)) + message  # a worker's traceback is in the message
    places = re.findall(r'File ".*?(fidspark/[\w/]+\.py)", line (\d+), in ([\w<>]+)', trace)
    advice = [advice for sign, advice in _ADVICE.items() if sign in message]
    if isinstance(error, OSError) and not isinstance(error, ConnectionError):
        # Never the path: a partition's folder or a file can be named after a patient.
        advice = [f"A file could not be read or written{f': {os.strerror(error.errno)}' if error.errno else ''}."]
    return "\n".join(
        [
            f"Stopped by {', '.join(dict.fromkeys(kinds))}.",
            *(f"  {file}:{line} in {function}" for file, line, function in list(dict.fromkeys(places))[-6:]),
            *advice,
        ]
    )


def _condition(error: BaseException) -> list[str]:
    """Spark's name for the error, such as CAST_INVALID_INPUT."""
    getter = getattr(error, "getCondition", None) or getattr(error, "getErrorClass", None)
    with contextlib.suppress(Exception):
        if getter and (name := getter()):
            return [name]
    return []
