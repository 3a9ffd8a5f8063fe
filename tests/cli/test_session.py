import subprocess
import sys

import pytest

from fidspark import session
from fidspark.errors import InputError


@pytest.fixture
def chosen_settings(monkeypatch, tmp_path):
    """What fidspark would start Spark with, given spark-defaults.conf and the environment."""
    for name in ("MASTER", "PYSPARK_SUBMIT_ARGS", "SPARK_DRIVER_MEMORY", "SPARK_REMOTE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pyspark.sql.SparkSession.getActiveSession", lambda: None)
    monkeypatch.setattr(session, "start", dict)

    def choose(defaults="", **environment):
        (tmp_path / "spark-defaults.conf").write_text(defaults)
        for name, value in {"SPARK_CONF_DIR": str(tmp_path), **environment}.items():
            monkeypatch.setenv(name, value)
        return session.get_spark()

    return choose


def test_local_spark_listens_only_on_this_machine(chosen_settings):
    settings = chosen_settings("# spark.master yarn")
    assert (settings["spark.driver.bindAddress"], settings["spark.ui.enabled"]) == ("127.0.0.1", "false")
    assert "spark.driver.memory" in settings


@pytest.mark.parametrize(
    "given",
    [
        {"defaults": "spark.driver.memory  2g"},
        {"defaults": "spark.master local[3]\nspark.driver.memory=2g"},
        {"PYSPARK_SUBMIT_ARGS": "--conf spark.driver.memory=2g pyspark-shell"},
        {"SPARK_DRIVER_MEMORY": "2g"},
    ],
)
def test_a_users_setting_is_left_alone(chosen_settings, given):
    settings = chosen_settings(**given)
    assert "spark.driver.memory" not in settings
    assert settings["spark.ui.enabled"] == "false"


@pytest.mark.parametrize(
    "given",
    [{"defaults": "spark.master yarn"}, {"PYSPARK_SUBMIT_ARGS": "--master=yarn pyspark-shell"}, {"MASTER": "yarn"}],
)
def test_a_cluster_gets_no_local_settings(chosen_settings, given):
    assert chosen_settings(**given) == {}


def test_missing_java_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match="JAVA_HOME"):
        session.require_java()
    monkeypatch.delenv("JAVA_HOME")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="install"):
        session.require_java()


@pytest.mark.parametrize("module", ["fidspark", "fidspark.cli"])
def test_workers_and_help_do_not_wait_for_heavy_imports(module):
    script = f"import sys, {module}; print(*{{'numpy', 'pandas', 'pyspark', 'pydantic'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
