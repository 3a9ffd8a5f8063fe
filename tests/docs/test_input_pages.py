"""The examples in docs/inputs.md run, and docs/config.md leaves nothing out."""

import re
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from fidspark import limits
from fidspark.cli.commands import cli
from fidspark.events import EVENT, PERSON, SPAN
from fidspark.metrics import METRICS
from fidspark.spec import Spec, load_spec
from fidspark.spec.analysis import CohortRule
from fidspark.spec.data import Covariate, Variable
from fidspark.spec.sources import Source, Sources
from tests.inputs.reading import read_config, seconds

DOCS = Path(__file__).parents[2] / "docs"
INPUTS, REFERENCE = ((DOCS / name).read_text(encoding="utf-8") for name in ("inputs.md", "config.md"))
# The other sections of the config are listed under dotted keys.
OWN_TABLES = {
    Sources: "A dataset of several tables",
    Source: "A source",
    Variable: "A variable",
    Covariate: "A covariate",
    CohortRule: "A DTW cohort",
}


def section(page, heading):
    [text] = re.findall(rf"(?ms)^#+ {heading}(?:[:,][^\n]*)?$(.*?)(?=^#+ |\Z)", page)
    return text


@pytest.fixture
def example(tmp_path):
    """Save the files and the config that a section shows, and load the config."""

    def load(heading):
        text = section(INPUTS, heading)
        [config] = re.findall(r"(?s)```yaml\n(.*?)```", text)
        for name, content in [*re.findall(r"(?s)`([^`\n]+)`\n\n```csv\n(.*?)```", text), ("audit.yaml", config)]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content, encoding="utf-8")
        return load_spec(tmp_path / "audit.yaml")

    return load


def test_wide(spark, example):
    assert set(read_config(spark, example("Wide")).rows("patient", "time", "v0", "v1", "c0", "c1")) == {
        ("1", seconds(2024, 3, 9, 7, 15), 61, "sinus", "F", 54),
        ("1", seconds(2024, 3, 10, 8), None, "paced", "F", 54),
        ("2", seconds(2024, 3, 9, 11, 30), 88, "sinus", "M", 71),
    }


def test_long(spark, example):
    result = read_config(spark, example("Long"))
    assert result.rows("patient", "time", "value", code=0) == [("1", 7 * 60, 73), ("2", 25.5 * 3600, 90)]
    assert result.rows("patient", "c0", time=0) == [("1", 54), ("2", -1)]
    assert [variable.unit for variable in result.inputs.spec.variables] == ["bpm", "mEq/L"]


def test_time_in_the_column_names(spark, example):
    result = read_config(spark, example("Time in the column names"))
    assert result.rows("time", "v0", patient="10056") == [(0, 422), (20, 477), (96, 660)]
    assert result.rows("time", "v0", patient="10059", role=EVENT) == [(0, 162), (20, 218)]


def test_claims(spark, example):
    result = read_config(spark, example("Claims"))
    claims = {("1", 1, 100.5, 1), ("1", 1, -20, 1), ("2", 0, 75, 1)}
    assert set(result.rows("patient", "v0", "v1", "v2", role=EVENT)) == claims
    assert result.rows("c0", "death", role=PERSON, patient="2") == [("White", seconds(2020, 3, 18))]
    assert result.rows("time", "until", role=SPAN, patient="3") == [(seconds(2020, 1, 1), seconds(2020, 3, 1) - 1)]


def test_omop(spark, example):
    result = read_config(spark, example("OMOP"))
    assert [(each.name, each.unit) for each in result.inputs.spec.variables] == [("Systolic blood pressure", "mm[Hg]")]
    assert result.rows("patient", "value", role=EVENT) == [("1", 128), ("2", 141)]
    assert result.rows("patient", "c0", role=PERSON) == [("1", "Female"), ("2", "Male")]


def test_meds(spark, example):
    result = read_config(spark, example("MEDS"))
    assert result.rows("code", "value", role=EVENT) == [(0, 139), (0, 141)]
    assert set(result.rows("c0", "birth", role=PERSON)) == {("F", None), (None, seconds(1970, 7, 1))}


def test_the_sources_load(example):
    assert len(example("Sources").synthetic) == 6


def test_the_ways_to_count_time_load(tmp_path):
    lines = re.findall(r"\| `(time: .*)` \|", section(INPUTS, "Time"))
    assert lines
    for line in lines:
        (tmp_path / "a.yaml").write_text(f"real: a\npatient: id\nbirth: b\nenrolment: {{start: a, end: b}}\n{line}")
        assert load_spec(tmp_path / "a.yaml").time.step


def sections_in(annotation):
    if not get_args(annotation):
        return [annotation] if isinstance(annotation, type) and issubclass(annotation, BaseModel) else []
    return [model for inner in get_args(annotation) for model in sections_in(inner)]


def keys_of(model, prefix="", text=REFERENCE):
    """Each key with its default, and the part of the page where it belongs."""
    for name, field in model.model_fields.items():
        key, inner = prefix + (field.alias or name), sections_in(field.annotation)
        if not isinstance(field.default, BaseModel):
            yield key, field.default, text
        for each in inner:
            has_table = each in OWN_TABLES
            yield from (
                keys_of(each, "", section(REFERENCE, OWN_TABLES[each])) if has_table else keys_of(each, f"{key}.")
            )


def test_every_key_is_in_the_reference_with_its_default():
    for key, default, text in keys_of(Spec):
        shown = f"`{str(default).lower()}` |" if isinstance(default, str | int | float) else ""
        assert f"\n| `{key}` | {shown}" in text, key


def test_every_flag_score_and_limit_is_in_the_reference():
    flags = [flag for command in cli.commands.values() for option in command.params for flag in option.opts]
    names = [f"`{name}`" for metric in METRICS for name in (metric.name, *metric.score_names)]
    sizes = [f"| {size:,} |" for name, size in vars(limits).items() if name.isupper()]
    wanted = [*(flag for flag in flags if flag.startswith("--")), *names, *sizes]
    assert [text for text in wanted if text not in REFERENCE] == []
