"""fidspark as a site gets it: installed away from the checkout, and on executors that have only the bundle."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from fidspark.tables import SCHEMAS

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
DEMO = ["demo", "--patients", "2000", "--out"]
# Nothing can be created under this home, even by root.
SITE = {"PATH": os.environ["PATH"], "HOME": "/dev/null", "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}
SITE |= {name: value for name, value in os.environ.items() if name.startswith(("JAVA_HOME", "OPENBLAS_"))}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The bundle, an environment installed from it with no index, and the demo run there on local Spark."""
    folder = tmp_path_factory.mktemp("site")
    subprocess.run(
        [ROOT / "scripts/bundle", folder / "bundle"], check=True, env=os.environ | {"PYTHON": sys.executable}
    )
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    run(folder, "pip", "install", "--no-index", "--find-links", "bundle/wheelhouse", "fidspark")
    run(folder, "fidspark", *DEMO, "local")
    return folder


def run(site, program, *arguments, env=SITE):
    subprocess.run([site / "venv/bin" / program, *arguments], cwd=site, env=env, check=True)


def assert_same_tables(expected, actual):
    for name in [*SCHEMAS.keys() - {"changes"}, "patients"]:
        frames = [pd.read_parquet(folder / f"internal/{name}.parquet") for folder in (expected, actual)]
        frames = [frame.drop(columns=["run_id", "run_time"]) for frame in frames]
        if name == "patients":
            frames = [frame.sort_values(["dataset", "patient", "variable"], ignore_index=True) for frame in frames]
        pd.testing.assert_frame_equal(*frames, rtol=1e-7, obj=name)


def children(process_id, command="."):
    listed = subprocess.run(["pgrep", "-P", str(process_id), "-f", command], capture_output=True, text=True).stdout
    return [int(child) for child in listed.split()]


def busy_executor(driver):
    """Waits for one of the driver's own executors to have a Python worker."""
    while driver.poll() is None:
        for child in children(driver.pid, "ExecutorBackend"):
            if any(map(children, children(child))):
                return child
        time.sleep(0.1)
    pytest.fail("the run ended before an executor could be killed")


def test_the_wheel_holds_the_templates_and_policies(site):
    assert (site / "local/internal/report.html").stat().st_size > 10_000
    run(site, "fidspark", "release", "local", "--policy", "opensafely")


def test_executors_need_only_the_bundle_and_may_be_killed(site):
    [spark_home] = site.glob("venv/lib/*/site-packages/pyspark")
    command = [
        *(spark_home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"),
        *("--archives", "bundle/environment.tar.gz#environment"),
        *("--conf", "spark.pyspark.python=./environment/bin/python"),
        *("--conf", f"spark.pyspark.driver.python={site}/venv/bin/python"),
        *("--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=127.0.0.1"),
        *("bundle/jobs/audit.py", "local/data/audit.yaml", "--out", "cluster", "--fail-on", "differs"),
    ]
    env = SITE | {"SPARK_HOME": str(spark_home)}
    with subprocess.Popen(command, cwd=site, env=env, stdout=subprocess.PIPE, text=True) as driver:
        os.kill(busy_executor(driver), signal.SIGKILL)
        for line in driver.stdout:
            print(line, end="")
            if "Writing the tables" in line:  # by now it holds cached rows, which must come out the same again
                os.kill(busy_executor(driver), signal.SIGKILL)
    assert driver.returncode == 3
    assert_same_tables(site / "local", site / "cluster")


def test_a_git_url_installs_a_working_command(site):
    run(site, "pip", "install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}", env=None)
    run(site, "fidspark", *DEMO, "from-git")
    assert_same_tables(site / "local", site / "from-git")
