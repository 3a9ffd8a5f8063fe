"""Finds the Spark session that the user has set up, or starts a quiet, private, tuned local one."""

import atexit
import os
import re
import shlex
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from fidspark.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"
INSTALL_JAVA = "sudo apt-get install openjdk-17-jre-headless (or: conda install -c conda-forge openjdk=17)"
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
HAND_OVER = {
    # Newer Sparks would otherwise put the same shard of every dataset into one task.
    "spark.sql.unionOutputPartitioning": "false",
    # Under any other limit Spark 4 adds up the batch's bytes after each row, which triples the cost of a row.
    "spark.sql.execution.arrow.maxBytesPerBatch": str(2**31 - 1),
}


def get_spark(brief: bool = False) -> "SparkSession":
    """The active session, or the one that spark-submit or the environment describes, or else a new local one."""
    from pyspark.sql import SparkSession

    if "SPARK_REMOTE" in os.environ or "DATABRICKS_RUNTIME_VERSION" in os.environ:
        return SparkSession.builder.getOrCreate()
    if active := SparkSession.getActiveSession():
        return active
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return _join_spark_submit()
    chosen = _users_settings()
    defaults = local_settings(brief) if _is_local(chosen.get("spark.master", "local")) else {}
    return start({key: value for key, value in defaults.items() if key not in chosen})


def provided_spark() -> "SparkSession | None":
    """The session if someone else configured it, in which case a plain path may not mean the local disk."""
    signs = ("SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION", "PYSPARK_GATEWAY_PORT", "HADOOP_CONF_DIR")
    provided = any(sign in os.environ for sign in signs) or "spark.hadoop.fs.defaultFS" in _users_settings()
    return get_spark() if provided else None


def is_connect(spark: "SparkSession") -> bool:
    return ".connect." in type(spark).__module__


def runs_on_this_machine(spark: "SparkSession") -> bool:
    return not is_connect(spark) and _is_local(str(spark.sparkContext.master))


def local_settings(brief: bool = False) -> dict[str, str]:
    """Settings for one machine. A `brief` job ends before the JVM's optimising compiler would repay its cost."""
    java_options = ["-XX:+UseParallelGC", "-XX:-UsePerfData", *(["-XX:TieredStopAtLevel=1"] if brief else [])]
    return {
        "spark.master": "local[*]",
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.memory": f"{_heap_megabytes()}m",
        "spark.driver.maxResultSize": "0",
        "spark.driver.extraJavaOptions": " ".join(java_options),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
        "spark.sql.execution.arrow.maxRecordsPerBatch": "65536",
        "spark.sql.execution.arrow.pyspark.enabled": "true",
        **HAND_OVER,
        **_worker_settings(),
    }


def start(settings: Mapping[str, str]) -> "SparkSession":
    """Starts a JVM whose output, shuffle files and spills stay in a folder that only this user can read."""
    from pyspark import SparkConf, SparkContext
    from pyspark.java_gateway import launch_gateway
    from pyspark.sql import SparkSession

    require_java()
    scratch = Path(tempfile.mkdtemp(prefix="fidspark-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    defaults = {"spark.app.name": "fidspark"}
    if settings.get("spark.driver.bindAddress") == LOOPBACK:
        os.environ.setdefault("SPARK_LOCAL_IP", LOOPBACK)
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        defaults["spark.local.dir"] = str(scratch)
    chosen = _users_settings()
    defaults = {key: value for key, value in defaults.items() if key not in chosen}
    conf = SparkConf(loadDefaults=False).setAll(list({**defaults, **settings}.items()))
    log = scratch / "spark.log"
    try:
        with log.open("wb") as output:
            gateway = launch_gateway(conf, {"stdout": output, "stderr": output})
    except RuntimeError as error:
        said = " ".join(log.read_text(errors="replace").splitlines()[:4])  # no data has been read yet
        raise InputError(
            f"Spark did not start: {said}", f"check the Spark settings, and that Java is 17 or later: {INSTALL_JAVA}"
        ) from error
    SparkContext(gateway=gateway).setLogLevel("OFF")
    return SparkSession.builder.getOrCreate()


def require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if home and not shutil.which("java", path=Path(home, "bin")):
        raise InputError(f"JAVA_HOME is {home}, which has no bin/java.", "correct JAVA_HOME or unset it.")
    if not home and not shutil.which("java"):
        raise InputError("Spark needs Java 17 or later, and none was found.", INSTALL_JAVA)


def _join_spark_submit() -> "SparkSession":
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

    SparkContext._ensure_initialized()  # until then, a SparkConf cannot see what spark-submit was told
    conf = SparkConf()
    # A failed task's log line can quote the record that it failed on.
    defaults = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false"}
    if _is_local(conf.get("spark.master", "local")):
        defaults = {**local_settings(), **defaults}
        del defaults["spark.driver.memory"], defaults["spark.driver.extraJavaOptions"]  # the JVM is already running
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _is_local(master: str) -> bool:
    return master == "local" or master.startswith("local[")


def _worker_settings() -> dict[str, str]:
    """Spark owns the cores, and a checkout that is not installed must be importable in the workers."""
    settings = {f"spark.executorEnv.{name}": os.environ.get(name, "1") for name in _THREAD_COUNTS}
    checkout = Path(__file__).parent.parent
    if checkout != Path(sysconfig.get_path("purelib")):
        settings["spark.executorEnv.PYTHONPATH"] = str(checkout)
    return settings


def _heap_megabytes() -> int:
    """A quarter of the memory, from 1 to 16 GB: the Python workers need the rest."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 8 * 2**30
    container_limit = Path("/sys/fs/cgroup/memory.max")
    if container_limit.exists() and (limit := container_limit.read_text().strip()).isdigit():
        memory = min(memory, int(limit))
    return min(max(memory // 4 // 2**20, 1024), 16 * 1024)


def _users_settings() -> dict[str, str]:
    """What spark-defaults.conf, the environment and PYSPARK_SUBMIT_ARGS set. Ours would otherwise win over some."""
    arguments = shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "").replace("=", " ="))
    given = {key: value.removeprefix("=") for key, value in pairwise(arguments)}
    folder = os.environ.get("SPARK_CONF_DIR") or Path(os.environ.get("SPARK_HOME", os.devnull), "conf")
    properties = Path(given.get("--properties-file") or Path(folder, "spark-defaults.conf"))
    text = properties.read_text(errors="replace") if properties.is_file() else ""
    settings = dict(re.findall(r"^[ \t]*(spark\.[^\s=:]+)[ \t=:]*(.*?)\s*$", text, re.MULTILINE))
    settings |= {key: value for key, value in given.items() if key.startswith("spark.")}
    others = {
        "spark.master": given.get("--master") or settings.get("spark.master") or os.environ.get("MASTER"),
        "spark.driver.memory": os.environ.get("SPARK_DRIVER_MEMORY"),
    }
    return settings | {key: value for key, value in others.items() if value}
