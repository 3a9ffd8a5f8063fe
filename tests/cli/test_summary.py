from fidspark.cli.summary import print_summary
from fidspark.tables import table


def summary(capsys, name="gan", **finding):
    where = {"dataset": name, "check": "series", "variable": "sbp", "covariate": "region", "level": "Fair Isle"}
    row = where | {"summary": "sbp is 171 in Fair Isle", "headline": True, "cause": 1, **finding}
    scores = {"dataset": name, "metric": "rmse", "covariate": "(all)", "n_real": 50, "n_dataset": 50}
    tables = {
        "datasets": table("datasets", [{"dataset": [name], "role": "synthetic", "verdict": "differs"}]),
        "findings": table("findings", [row | {"dataset": [name]}]),
        "scores": table("scores", [scores | {"value": [0.2, 0.6, 0.7], "noise_low": 0.5}]),
    }
    print_summary(tables, {}, "/runs/1", reports=True)
    return capsys.readouterr().out


def test_the_summary_gives_verdict_finding_score_and_report(capsys):
    said = summary(capsys, n_real=21, n_dataset=21)
    for part in ("gan: differs", "sbp is 171 in Fair Isle", "0.60 (2/3)", "/runs/1/internal/report.html"):
        assert part in said


def test_a_finding_about_a_few_patients_names_no_level_or_value(capsys):
    said = summary(capsys, n_real=20, n_dataset=500)
    assert "sbp in a level of region" in said
    assert "Fair Isle" not in said and "171" not in said


def test_a_name_is_neither_markup_nor_a_terminal_command(capsys):
    said = summary(capsys, "[/red]\x1b[2J", n_real=50, n_dataset=50)
    assert "[/red]" in said and "\x1b" not in said
