"""Fixtures for every test.

FIDSPARK_TEST_CONNECT=1 runs the tests through Spark Connect, and FIDSPARK_TEST_NO_CACHE=1 makes Spark refuse to
cache, as serverless platforms do. FIDSPARK_PUBLIC_DATA names the folder of public data sets.
"""

import os
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fidspark import session

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the packaging, cluster and accuracy tests")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # the workers already fill the cores


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    for item in items:
        if "spark" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    conf = session.local_settings() | {
        "spark.master": "local[2]",
        "spark.driver.memory": "3g",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    started = _start_connect(conf) if os.environ.get("FIDSPARK_TEST_CONNECT") else session.start(conf)
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("FIDSPARK_TEST_NO_CACHE"):
            for method in ("cache", "persist", "unpersist", "checkpoint", "localCheckpoint"):
                patch.setattr(type(started.range(1)), method, _refuse_to_cache)
        yield started
    started.stop()


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("FIDSPARK_PUBLIC_DATA")
    if not folder:
        pytest.skip("FIDSPARK_PUBLIC_DATA is not set")
    return Path(folder).resolve()


def _start_connect(conf):
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    os.environ["PYTHONPATH"] = str(Path(session.__file__).parent.parent)  # Connect ignores spark.executorEnv
    with socket.create_server((session.LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    server = {"spark.connect.grpc.binding.address": session.LOOPBACK, "spark.connect.grpc.binding.port": str(port)}
    session.start(conf | server | {"spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin"})
    # Forget the server's own session, so that the code under test can reach only the client's.
    SparkSession._instantiatedSession = SparkSession._activeSession = SparkContext._active_spark_context = None
    return SparkSession.builder.remote(f"sc://{session.LOOPBACK}:{port}").getOrCreate()


def _refuse_to_cache(*_, **__):
    from pyspark.errors import AnalysisException

    raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported on serverless compute.")
