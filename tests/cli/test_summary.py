import numpy as np

from fidspark.cli.summary import print_summary
from fidspark.report import Policy, disclose, load_policy
from tests.report.made_up import audited, visits


def summary(capsys, tables, about, policy=None, reports=True):
    print_summary(disclose(tables, about, policy or load_policy("cms")), tables, about, "/runs/1", reports)
    return capsys.readouterr().out


def shifted_on_the_isle(islanders):
    real = visits(0).assign(g=lambda rows: np.where(rows.p < islanders, "Fair Isle", rows.p % 2))
    other = real.assign(x=real.x + 20 * (real.p < islanders))
    return audited(real, other, covariates=["g"], variables={"x": {"unit": "mmHg"}})


def test_the_summary_gives_verdict_finding_score_and_report(capsys):
    said = summary(capsys, *shifted_on_the_isle(40))
    rmse = f"{1 / (1 + 20 * 40 / 400):.2f}"
    for part in ("gan: differs", "x, g Fair Isle: gan runs 20", "mmHg", rmse, "/runs/1/internal/report.html"):
        assert part in said
    assert " \n" not in said


def test_the_summary_follows_the_policy(capsys):
    said = summary(capsys, *shifted_on_the_isle(40), Policy(title="site", threshold=50))
    assert "gan: differs" in said and "Fair Isle" not in said


def test_a_rare_category_is_not_named(capsys):
    real, other = (
        visits(seed).assign(x=lambda rows, n=n: np.where(rows.p < n, "Torsades", "sinus"))
        for seed, n in enumerate([2, 90])
    )
    audit = audited(real, other, variables={"x": {"kind": "category"}})
    said = summary(capsys, *audit)
    assert "The series check differs" in said and "the internal report has it" in said
    assert "Torsades" not in said and "%" not in said
    assert "report" not in summary(capsys, *audit, reports=False)


def test_a_small_share_is_not_stated(capsys):
    real, other = visits(0), visits(1)
    real.loc[0, "x"] = other.loc[other.p < 100, "x"] = 999
    said = summary(capsys, *audited(real, other, variables={"x": {"range": [0, 300]}}, checks=["validity"]))
    assert "share of unusable values is higher" in said and "%" not in said


def test_a_fault_in_every_variable_is_counted(capsys):
    real, other = (visits(seed).assign(y=visits(seed + 2).x, z=visits(seed + 4).x) for seed in (0, 1))
    other[["x", "y", "z"]] += 20
    assert "; likewise 2 other variables" in summary(capsys, *audited(real, other, variables=["x", "y", "z"]))


def test_a_name_is_neither_markup_nor_a_terminal_command(capsys):
    tables, about = shifted_on_the_isle(40)
    renamed = {name: rows.replace({"dataset": {"gan": "[/red]\x1b[2J"}}) for name, rows in tables.items()}
    said = summary(capsys, renamed, about)
    assert "[/red]" in said and "\x1b" not in said
