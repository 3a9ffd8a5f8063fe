"""What holds for every registered metric."""

import numpy as np
import pandas as pd
import pytest

from fidspark import metrics
from fidspark.demo import SPEC, simulate
from fidspark.errors import InputError
from fidspark.metrics import METRICS, Metric, Reading, Score, Terms
from fidspark.stages import fit, merge
from tests.harness import audit_frames
from tests.tiny import audit, cohort

CONFIG = {
    **SPEC,
    "variables": {"sbp": {"unit": "mmHg"}, "infection": {}, "cost": {"kind": "amount"}, "rhythm": {"kind": "category"}},
    "covariates": {"sex": {}, "age": {"bins": [65]}, "both": {"cross": ["sex", "age"]}},
}


def clinic(patients, seed):
    frame = simulate(patients, seed)
    return frame.assign(rhythm=np.where(frame.heartrate > 85, "fast", "sinus"))


def same(left, right, exactly):
    for name, table in left.tables.items():
        # Near copies are sought batch by batch, so only they may depend on how the patients are split.
        kept = [own.query("check != 'copies'") if name == "findings" else own for own in (table, right.tables[name])]
        pd.testing.assert_frame_equal(*kept, check_exact=exactly, rtol=1e-4, atol=1e-6, obj=name)


@pytest.fixture(scope="module")
def datasets():
    return clinic(300, 0), {"other": clinic(200, 1), "empty": clinic(200, 2).assign(sbp=np.nan)}


@pytest.fixture(scope="module")
def result(datasets):
    return audit_frames(*datasets, CONFIG)


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.__name__)
def test_every_metric_reaches_the_tables(result, metric):
    assert metric.score_names or metric.name in set(result.findings.check)
    assert set(metric.score_names) <= set(result.scores.metric)


def test_a_score_is_finite_or_has_its_reason(result):
    assert not np.isinf(result.scores.select_dtypes("number")).any(axis=None)
    assert (result.scores.value.notna() | result.scores.note.notna()).all()
    assert not (result.scores.noise_low > result.scores.noise_high).any()


def test_every_finding_has_a_verdict_that_follows_from_its_numbers(result):
    findings = result.findings
    differs = (findings.p_adjusted < 0.05) & (findings.effect > findings.tolerance)
    assert (differs == (findings.verdict == "differs")).all()
    assert (findings.effect_high < findings.tolerance)[findings.verdict == "matches"].all()
    assert not ((findings.effect_low > findings.effect) | (findings.effect > findings.effect_high)).any()
    assert not findings.duplicated(["dataset", "check", "variable", "covariate", "level"]).any()


def test_an_empty_variable_differs_and_loses_no_row(result):
    other, empty = (result.scores.query(f"dataset == '{name}' and variable == 'sbp'") for name in ("other", "empty"))
    assert empty[["metric", "level"]].values.tolist() == other[["metric", "level"]].values.tolist()
    assert empty.query("metric != 'coverage'").value.isna().all()
    assert result.about["verdicts"] == {"other": "unclear", "empty": "differs"}
    headline = result.findings.query("dataset == 'empty' and cause == 1 and headline").summary.item()
    assert headline.startswith("sbp: no usable values")


def test_row_order_changes_nothing(datasets, result):
    real, others = datasets
    shuffled = {name: frame.sample(frac=1, random_state=0) for name, frame in others.items()}
    same(result, audit_frames(real.sample(frac=1, random_state=1), shuffled, CONFIG), exactly=True)


def test_states_merged_from_many_batches_and_blocks_equal_the_whole(datasets, result, monkeypatch):
    monkeypatch.setattr(fit, "_BATCH_STEPS", 300)
    monkeypatch.setattr(merge, "_BLOCK_VALUES", 30_000)
    same(result, audit_frames(*datasets, CONFIG), exactly=False)


def test_a_dataset_is_a_perfect_match_for_itself(datasets):
    scores = audit_frames(datasets[0], {"same": datasets[0]}, CONFIG | {"checks": []}).scores.dropna(subset="value")
    scores = scores[~scores.metric.str.startswith("dtw")]  # real against real leaves out a patient's own pair
    assert scores.value.tolist() == pytest.approx(scores.reference.tolist())


def test_the_config_chooses_scores_and_checks():
    result = audit(cohort([2, 3, 5]), cohort([2, 3, 4]), metrics=["rmse", "dtw_min", "entropy"], checks=["spread"])
    assert set(result.scores.metric) == {"rmse", "dtw_min", "sampen", "sampen_undefined", "sampen_pooled"}
    assert set(result.findings.check) == {"spread"}
    with pytest.raises(InputError, match="Did you mean 'trend'"):
        audit(cohort([2]), cohort([2]), checks=["trends"])


def test_a_registered_metric_gets_scores_bands_and_findings():
    class Length(Metric):
        name, score_names = "length", ("length",)

        def measure(self, x):
            return Terms.one_each([x.lengths])

        def scores(self, real, other):
            x, y = (side.sums[..., 0, 0] / side.observed for side in (real, other))
            return {"length": Score(y, x)}

        def readings(self, state):
            return [Reading("mean length", state.sums[..., 0, 0] / state.observed, "relative")]

    known = list(METRICS)
    try:
        metrics.register(Length)
        result = audit(cohort(*[[2, 3], [2, 3, 4, 5]] * 100), cohort(*[[2], [2, 3]] * 100), checks=["length"])
    finally:
        METRICS[:] = known
    row = result.score("length", "x")
    assert (row.reference, row.value) == (3, 1.5)
    assert row.value < row.noise_low < row.reference < row.noise_high
    assert result.findings.summary.item() == "x: the mean length is 1.5 in other against 3 in real"
