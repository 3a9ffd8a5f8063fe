import json
import pickle
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fidspark import limits
from fidspark.errors import InputError
from fidspark.spec import load_spec

BASE = {"real": "real.csv", "patient": "id", "time": "t"}


@pytest.fixture
def from_text(tmp_path):
    def load(text, overrides=None):
        (tmp_path / "audit.yaml").write_text(f"real: data/real.csv\npatient: id\n{text}")
        return load_spec(tmp_path / "audit.yaml", overrides)

    return load


def test_text_stays_as_typed(from_text):
    spec = from_text("time: on\nvariables:\n  NO:\n  2020-01-01: {codes: [007, 250.00, 1e3, null], in: 0x1}\nseed: 010")
    assert [spec.time.column, *(variable.name for variable in spec.variables)] == ["on", "NO", "2020-01-01"]
    assert (spec.variables[1].codes, spec.variables[1].in_, spec.seed) == (
        ("007", "250.00", "1e3", "null"),
        ("0x1",),
        10,
    )


def test_no_break_spaces_from_a_web_page_are_spaces(from_text):
    spec = from_text("time:\n~~column:~t\ncovariates:\n-~a~b\nmissing: [NA,~-1]".replace("~", "\u00a0"))
    assert (spec.time.column, spec.covariates[0].name, spec.missing) == ("t", "a\u00a0b", ("NA", "-1"))


def test_paths_are_relative_to_where_they_were_written(from_text, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    spec = from_text("time: t\nholdout: hdfs://cluster/held", {"synthetic": {"gan": "gan.csv"}})
    paths = [sources.events[0].path for sources in spec.datasets.values()]
    assert paths == [str(tmp_path / "data/real.csv"), str(tmp_path / "here/gan.csv"), "hdfs://cluster/held"]


def test_overrides_merge_sections_and_replace_lists_and_datasets(from_text):
    text = "time: {column: t, step: 1d}\nsynthetic: {a: a.csv}\ncovariates: [sex, age: {bins: [40]}]\ndtw: {window: 3}"
    assert from_text(text).covariates[1].bins == (40,)
    spec = from_text(text, {"time": "when", "synthetic": {"b": "b.csv"}, "covariates": ["race"], "dtw": {"sample": 9}})
    assert (spec.time.column, spec.time.step, spec.dtw.window, spec.dtw.sample) == ("when", "1d", 3, 9)
    assert (list(spec.synthetic), [covariate.name for covariate in spec.covariates]) == (["b"], ["race"])
    assert load_spec(spec, {"time": {"max_steps": 5}}).time.step == "1d"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"synthetics": {}}, "unknown key `synthetics`.*`synthetic`"),
        ({"time": {"colum": "t"}}, "`time.colum`.*`column`"),
        ({"real": {"events": {"pth": "a"}}}, "`real.events.pth`.*`path`"),
        ({"variables": {"hr": {"rnage": [1, 2]}}}, "`variables.hr.rnage`.*`range`"),
        ({"variables": {"hr": {"range": [2, 1]}}}, "`variables.hr.range`.*lower end first"),
        ({"variables": {"hr": {"kind": "numeric"}}}, "`variables.hr.kind`.*'number'"),
        ({"variables": {"dm": {"in": ["dx"]}}}, "`variables.dm`.*`codes`"),
        ({"variables": ["a", "a"]}, "another `a`"),
        ({"variables": [f"v{i}" for i in range(limits.VARIABLES + 1)]}, "limit is 500.*`variables`"),
        ({"covariates": {"age": {"bins": [40, 18]}}}, "`covariates.age.bins`.*rising"),
        ({"covariates": {"age": {"from": "birth"}}}, "lacks `birth`"),
        ({"covariates": {"both": {"cross": ["a", "b"]}}}, "`covariates.both.cross` names `a`"),
        ({"time": {"column": "t", "step": "1 fortnight"}}, "`time.step`.*7d"),
        ({"time": {"column": "t", "origin": "start"}}, "`time.origin`.*first_event"),
        ({"patient": None}, "lacks `patient`"),
        ({"real": None}, "lacks `real`"),
        ({"real": {"path": "a", "table": "b"}}, "`real`.*one of `path`"),
        ({"real": "${NOT_SET_ANYWHERE}/a.csv"}, "environment variable NOT_SET_ANYWHERE"),
        ({"real": {"events": "a", "enrolment": "b"}}, "no `enrolment` key"),
        *(({"synthetic": {name: "a.csv"}}, "name kept for") for name in ["real", "Holdout", "bootstrap", "permute-10"]),
    ],
)
def test_a_mistake_names_its_key_and_its_fix(changes, expected):
    with pytest.raises(InputError, match=f"(?s){expected}"):
        load_spec({**BASE, **changes})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("time: t\ntime: u", "`time` a second time at line 4"),
        ("time: [SECRET\nseed: 1", "not valid YAML at line 4"),
        ("time: &a [*a]", "nests without end"),
        ("#" * limits.CONFIG_BYTES, "larger than"),
    ],
    ids=["duplicate", "syntax", "cycle", "size"],
)
def test_a_broken_file_is_refused(from_text, text, expected):
    with pytest.raises(InputError, match=expected) as raised:
        from_text(text)
    assert "SECRET" not in str(raised.value)


def test_a_description_has_no_secrets_and_no_rows():
    options = {"url": "jdbc:x://db?password=SECRET", "pwd": "SECRET", "token": "${TOKEN}", "dbtable": "claims"}
    sources = {"db": {"format": "jdbc", "options": options}, "link": "https://me:SECRET@host/a.csv?sig=SECRET"}
    spec = load_spec({**BASE, "real": pd.DataFrame({"id": ["SECRET"]}), "synthetic": sources})
    assert "SECRET" not in json.dumps(spec.describe())
    described = load_spec(spec.describe()).synthetic["db"].events[0].options
    assert described == {"url": "${FIDSPARK_URL}", "pwd": "${FIDSPARK_PWD}", "token": "${TOKEN}", "dbtable": "claims"}


NAMES = st.text(min_size=1, max_size=5).filter(lambda name: name != "(all)")
VARIABLES = st.sampled_from([None, {"range": [0, float("inf")]}, {"codes": ["E11*"], "in": "dx*", "carry": True}])
COVARIATES = st.sampled_from([None, {"bins": [1.5]}, {"from": "birth", "at": "2020-01-01"}])


@given(
    variables=st.dictionaries(NAMES, VARIABLES, max_size=3), covariates=st.dictionaries(NAMES, COVARIATES, max_size=3)
)
def test_a_description_loads_as_the_same_config(tmp_path_factory, variables, covariates):
    spec = load_spec({**BASE, "birth": "dob", "variables": variables, "covariates": covariates})
    path = tmp_path_factory.getbasetemp() / "described.yaml"
    path.write_text(yaml.safe_dump(json.loads(json.dumps(spec.describe(), allow_nan=False))))
    assert load_spec(spec.describe()) == load_spec(path) == pickle.loads(pickle.dumps(spec)) == spec


def test_reading_a_config_does_not_import_spark():
    check = "import sys, fidspark.spec; sys.exit('pyspark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
