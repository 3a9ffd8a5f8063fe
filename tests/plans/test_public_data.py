"""The configs in conf/ on public data, against values that were computed independently."""

from pathlib import Path

import pytest

import fidspark

CONF = Path(__file__).parents[2] / "conf"
SERIES = ["rmse", "pearson", "ds", "sts"]


def overall(result, dataset):
    scores = result.scores.query("dataset == @dataset and level == '(all)'")
    return scores.set_index(["variable", "metric"])


def caught_by(result, dataset):
    return set(result.findings.query("dataset == @dataset and verdict == 'differs'").check)


@pytest.fixture(scope="module")
def physionet(spark, public_data):
    return fidspark.audit(spec=CONF / "physionet.yaml", baselines=["bootstrap", "shuffle-time", "random"])


@pytest.mark.parametrize(
    ("variable", "series", "sampen", "undefined", "pooled", "slope"),
    [
        ("HR", [0.596818, 0.822649, 0.604167, 0.169322], [1.1642, 1.1815], 0.0117, 0.6788, [-0.025012, -0.024395]),
        (
            "NISysABP",
            [0.394054, 0.969318, 0.583333, 0.181064],
            [1.5126, 1.5360],
            0.4716,
            1.4107,
            [-0.036591, -0.128118],
        ),
        ("K", [0.955740, 0.857341, 0.574468, 0.698222], [0.6108, 0.5196], 0.9898, 1.4088, [-0.003063, -0.002651]),
    ],
)
def test_physionet_a_against_b(physionet, variable, series, sampen, undefined, pooled, slope):
    scores = overall(physionet, "set-b").loc[variable]
    assert scores.value[SERIES].tolist() == pytest.approx(series, abs=5.1e-7)
    assert scores.loc["slope", ["reference", "value"]].tolist() == pytest.approx(slope, abs=5.1e-7)
    assert scores.loc["sampen", ["reference", "value"]].tolist() == pytest.approx(sampen, abs=5.1e-5)
    assert scores.reference[["sampen_undefined", "sampen_pooled"]].tolist() == pytest.approx(
        [undefined, pooled], abs=5.1e-5
    )


def test_physionet_verdicts(physionet):
    assert not caught_by(physionet, "set-b")
    assert caught_by(physionet, "bootstrap") == {"copies"}
    assert "dynamics" in caught_by(physionet, "shuffle-time")
    assert "series" in caught_by(physionet, "random")


def test_atus_gives_the_first_papers_ordering(spark, public_data):
    result = fidspark.audit(spec=CONF / "atus.yaml")
    young = result.series.query("dataset == 'real' and level == '<25'").value
    assert young.tolist() == pytest.approx([633.3, 546.9, 539.9, 542.3, 534.4, 515.8, 578.3], abs=0.051)
    means = result.scores.query("covariate == 'age' and level == '(mean)'").pivot(index="dataset", columns="metric")
    means = means["value"][SERIES]
    assert (means.idxmin() == "permute-90").all()
    ranges = {
        "bootstrap": [(0.29, 0.34), (0.99, 1), (0.86, 0.95), (0.10, 0.14)],
        "permute-10": [(0.14, 0.18), (0.99, 1), (0.86, 0.95), (0.06, 0.09)],
        "permute-90": [(0.04, 0.04), (0.43, 0.68), (0.36, 0.76), (0.02, 0.02)],
    }
    for name, bounds in ranges.items():
        for value, (low, high) in zip(means.loc[name], bounds, strict=True):
            slack = (high - low) / 2 + 0.005  # the ranges are of eight seeds, to two decimals
            assert low - slack <= value <= high + slack, (name, value)
    assert result.verdicts["permute-90"] == "differs"
    assert "series" in caught_by(result, "permute-90")
    assert "copies" in caught_by(result, "bootstrap")


def test_the_second_papers_protocol_puts_random_last(spark, public_data):
    result = fidspark.audit(spec=CONF / "physionet_protocol.yaml", checks=[])
    scores = result.scores.set_index(["metric", "variable", "level", "dataset"]).value.sort_index()
    for variable, level in [("sbp", "(all)"), ("sbp", "high blood pressure"), ("(all)", "(all)")]:
        distance = scores["dtw_mean", variable, level]
        assert distance["random"] > 1.1 * distance.drop("random").max()
    for variable in ("sbp", "heartrate", "(all)"):
        balance = scores["cluster_balance", variable, "(all)"]
        assert balance["random"] < balance.drop("random").min() - 0.15
