"""Plant small cells, rare labels and marker values, then look for them in what is released."""

import io
import re
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space

from fidspark.report import Policy, load_policy, release_files
from fidspark.report.disclosure import disclose
from fidspark.tables import ALL, MEAN, REAL
from tests.report import made_up
from tests.report.made_up import ABOUT, KINDS, OUTLIER, PATIENT_ID, RARE_CATEGORY, RARE_LEVEL, STEPS

THRESHOLDS = {"cms": 11, "nhs": 10, "opensafely": 8, "n3c": 20, "allofus": 21}
CASES = list(product(range(3), THRESHOLDS))
SHARES = [name for name, kind in KINDS.items() if kind == "share"]
POINT = ["dataset", "variable", "covariate", "level", "step"]


@cache
def planted(seed):
    patients = {REAL: made_up.patients(seed, 500 + 400 * seed), "gan": made_up.patients(seed + 100, 1500)}
    return patients, made_up.tables_of(patients)


@cache
def ordinary():
    tables = made_up.tables_of({name: made_up.patients(i, 4000, rare=False) for i, name in enumerate([REAL, "gan"])})
    absent = f"rhythm={RARE_CATEGORY}"
    return {name: rows[rows.variable != absent] if "variable" in rows else rows for name, rows in tables.items()}


@cache
def folder(policy):
    return release_files(planted(1)[1], ABOUT, load_policy(policy))


@cache
def released(seed, policy):
    return disclose(planted(seed)[1], ABOUT, load_policy(policy))[0]


def read(content):
    return pd.read_csv(io.BytesIO(content), na_values="[suppressed]")


def edited(tables, name, query, **values):
    rows = tables[name].copy()
    rows.loc[rows.eval(query), list(values)] = list(values.values())
    return {**tables, name: rows}


@pytest.mark.parametrize("policy", THRESHOLDS)
def test_no_file_holds_a_marker(policy):
    markers = [RARE_LEVEL, RARE_CATEGORY, PATIENT_ID, "98765", "98,765", "988000", "9.88e", "secret", "3 patients have"]
    for path, content in folder(policy).items():
        assert re.fullmatch(r"(figures/)?[a-z0-9-]+\.(csv|png|html)", path)
        text = "" if path.endswith(".png") else re.sub(r"base64,[^\"]+", "", content.decode())
        assert not [marker for marker in markers if marker.lower() in (path + text).lower()], path
        assert not re.search(r"dtw_m(in|ax)|\bmine\b|<svg|<script", text), path


def test_pictures_do_not_change_with_what_is_hidden():
    tables = edited(planted(1)[1], "series", f"level == '{RARE_LEVEL}' and variable == 'pulse'", value=95.0)
    tables = edited(tables, "dtw", "distance > 1", distance=9.0)
    assert release_files(tables, ABOUT, load_policy("cms")) == folder("cms")


@pytest.mark.parametrize("policy", THRESHOLDS)
def test_every_count_in_every_file_is_allowed_and_rounded(policy):
    for path in (path for path in folder(policy) if path.endswith(".csv")):
        rows = read(folder(policy)[path])
        counts = rows.filter(regex="patients|nonzero|^n_|count$")
        counts = counts.assign(rest=rows.patients - rows.nonzero) if "nonzero" in rows else counts
        values = counts.stack().dropna().to_numpy()
        assert ((values >= THRESHOLDS[policy]) | ((values == 0) & (policy != "opensafely"))).all(), path
        assert (values % 5 == 0).all(), path


@pytest.mark.parametrize(("seed", "policy"), CASES)
def test_a_shown_point_rests_on_enough_patients_and_gives_no_exact_numerator(seed, policy):
    points = released(seed, policy)["series"].merge(planted(seed)[1]["series"], on=POINT, suffixes=("", "_true"))
    assert points[points.suppressed][["value", "sd", "patients", "nonzero"]].isna().all(axis=None)
    shown = points[~points.suppressed]
    rates = shown[~shown.variable.isin(["pulse", "paid"])]
    counts = pd.concat([shown.patients_true, shown.nonzero_true, rates.patients_true - rates.nonzero_true])
    assert not counts.between(1, THRESHOLDS[policy] - 1).any()
    assert (shown.dominance[shown.variable == "paid"] < 0.9).all()
    np.testing.assert_allclose(rates.value, rates.nonzero / rates.patients, rtol=1e-3)
    assert len(rates) > 20


class Attacker:
    """Knows which combinations of sex and site are empty, and solves for whatever the released sums determine."""

    def __init__(self, rows, parts):
        self.cells = rows[list(made_up.COVARIATES)].drop_duplicates().assign(**{ALL: ALL})
        self.levels = {name: column.to_numpy() for name, column in self.cells.items()}
        self.parts, self.known = parts, [np.zeros(len(parts) * len(self.cells))]

    def learn(self, parts, covariate, level):
        self.known.append(np.outer([part in parts for part in self.parts], self.levels[covariate] == level).ravel())

    def derivable(self):
        """Among every cell, and every set of one covariate's levels within a level of the other."""
        sexes, sites, chosen = (_members(list(of)) for of in (self.cells.sex, self.cells.site, self.parts))
        targets = np.einsum("ap,bc,dc->abdpc", chosen, sexes, sites).reshape(-1, len(self.known[0]))
        unknowable = null_space(np.array(self.known), 1e-9)
        return targets[np.abs(np.einsum("tc,cn->tn", targets, unknowable)).sum(axis=1) < 1e-6]

    def truth(self, rows, amounts):
        sums = amounts.groupby(rows["sex & site"]).sum().reindex(self.cells["sex & site"], fill_value=0)
        return sums.to_numpy().T.ravel()


def _members(items):
    """For each subset of the distinct items, which items are in it."""
    distinct = list(dict.fromkeys(items))
    subsets = [chosen for size in range(1, len(distinct) + 1) for chosen in combinations(distinct, size)]
    return np.array([[item in subset for item in items] for subset in subsets], float)


def _attack(rows, shown, amounts, totals=()):
    attacker = Attacker(rows, list(amounts))
    for variable, covariate, level in zip(shown.variable, shown.covariate, shown.level, strict=True):
        if variable in attacker.parts:
            attacker.learn([variable], covariate, level)
    for covariate, level in totals:
        attacker.learn(attacker.parts, covariate, level)
    return attacker


@pytest.mark.parametrize(("seed", "policy"), CASES)
def test_subtraction_finds_no_small_count_even_if_rounding_were_undone(seed, policy):
    tables, small = released(seed, policy), range(1, THRESHOLDS[policy])
    points, levels = (tables[name].query("~suppressed") for name in ("series", "levels"))
    for dataset, everyone in planted(seed)[0].items():
        cases = []
        for step in range(STEPS):
            rows, shown = everyone[everyone.step == step], points[(points.dataset == dataset) & (points.step == step)]
            # Every variable has the same patients here, and so has the table of levels until some leave.
            sizes = [shown, levels[levels.dataset == dataset]] if len(rows) == everyone.id.nunique() else [shown]
            totals = {(ALL, ALL), *(pair for table in sizes for pair in zip(table.covariate, table.level, strict=True))}
            splits = [pd.DataFrame({name: rows[name], "not": 1 - rows[name]}) for name in ("smoker", "diabetes")]
            for amounts in [*splits, rows[SHARES]]:
                attacker = _attack(rows, shown, amounts, totals)
                assert not np.isin(attacker.derivable() @ attacker.truth(rows, amounts), small).any()
            attacker = _attack(rows, shown, rows[["paid"]])
            for target in attacker.derivable():
                paid = rows.paid[rows["sex & site"].isin(attacker.cells["sex & site"][target > 0])]
                assert paid.max() != OUTLIER
            attacker = _attack(everyone, shown, rows[["diabetes"]])
            truth = attacker.truth(rows, rows[["diabetes"]])
            cases.append({target.tobytes(): target @ truth for target in attacker.derivable()})
        if seed % 2 == 0:  # nobody leaves, so the rise of a carried flag is a count of new cases
            for before, after in combinations(cases, 2):
                assert not [key for key in before.keys() & after.keys() if after[key] - before[key] in small]


@pytest.mark.parametrize(("seed", "policy"), CASES)
def test_histograms_and_clusters_leave_no_small_remainder(seed, policy):
    exact = load_policy(policy).model_copy(update={"round_to": 1})
    patients, tables = planted(seed)
    shown = disclose({**tables, "scores": tables["scores"][:0], "findings": tables["findings"][:0]}, ABOUT, exact)[0]
    sizes = {name: rows.id.nunique() for name, rows in patients.items()}
    parts = [(sizes[key[0]], bins.patients) for key, bins in shown["distributions"].groupby(["dataset", "metric"])]
    parts += [(sizes[REAL], shown["clusters"].n_real), (sizes["gan"], shown["clusters"].n_dataset)]
    for total, counts in parts:
        assert not any(0 < count < THRESHOLDS[policy] for count in [*counts, total - counts.sum()])
        assert counts.isna().sum() != 1 or total == counts.sum()
        assert counts.sum() > 0
    assert shown["distributions"].groupby(["dataset", "metric"]).low.first(skipna=False).isna().all()


def test_rows_set_aside_are_counted_only_for_enough_known_patients():
    quality = released(0, "cms")["quality"].query("dataset == 'real'").set_index("problem")
    assert quality["count"].fillna(-1).to_dict() == {"out of range": -1, "unreadable": 400, "no patient id": -1}
    assert quality.patients["unreadable"] == 100


@pytest.mark.parametrize("policy", THRESHOLDS)
def test_scores_and_sentences_rest_only_on_released_points(policy):
    tables = released(1, policy)
    scored = planted(1)[1]["series"].query("patients >= 10")[POINT].merge(tables["series"], how="left")
    gaps = scored[scored.suppressed.ne(False)][POINT[1:4]].drop_duplicates()
    rmse = tables["scores"].query("metric == 'rmse' and ~suppressed")
    sentences = tables["findings"].query("check == 'series' and ~suppressed")
    for statements in (rmse, sentences):
        assert len(statements) > 0
        assert statements.merge(gaps).empty
    assert MEAN not in set(rmse.level[rmse.covariate == "site"])
    assert set(tables["scores"].query("metric in ('sampen', 'slope')").level) == {ALL}


def test_a_bootstrap_does_not_show_what_the_real_data_hides():
    real = made_up.patients(0)
    many = pd.concat([real.assign(id=real.id + 10_000 * copy) for copy in range(30)], ignore_index=True)
    tables = disclose(made_up.tables_of({REAL: real, "bootstrap": many}), ABOUT, load_policy("cms"))[0]
    hidden = tables["series"].pivot(index=POINT[1:], columns="dataset", values="suppressed")
    assert (hidden.bootstrap >= hidden.real).all()
    assert not [name for name in (RARE_LEVEL, RARE_CATEGORY) for rows in tables.values() if name in rows.to_csv()]


def test_ordinary_data_is_released_nearly_whole_and_close_to_the_truth():
    tables = disclose(ordinary(), ABOUT, load_policy("cms"))[0]
    points = tables["series"].merge(ordinary()["series"], on=POINT, suffixes=("", "_true"))
    assert not points.suppressed.any()
    assert (abs(points.value - points.value_true) < points.sd_true / np.sqrt(points.patients_true) / 2).all()
    assert not tables["findings"].suppressed.any()


def test_a_step_that_few_patients_reach_is_not_even_labelled():
    late = made_up.patients(0)
    late.loc[(late.id < 3) & (late.step == 3), "step"] = 77
    tables = disclose(made_up.tables_of({REAL: late, "gan": late}), ABOUT, load_policy("cms"))[0]
    assert set(tables["series"].time) == {"m0", "m1", "m2", "m3"}


def test_a_value_that_everybody_shares_is_hidden():
    tables = edited(ordinary(), "series", "variable == 'pulse' and step == 2", sd=0.0)
    points = disclose(tables, ABOUT, load_policy("cms"))[0]["series"].query("variable == 'pulse'")
    assert (points.suppressed == (points.step == 2)).all()


def test_a_point_whose_sd_an_outlier_drives_is_hidden():
    tables = edited(ordinary(), "series", "variable == 'pulse' and step == 2", sd=12 * 3.2)
    points = disclose(tables, ABOUT, load_policy("cms"))[0]["series"].query("variable == 'pulse'")
    assert (points.suppressed == (points.step == 2)).all()


def test_a_sentence_about_a_rare_variable_is_not_released():
    rare = f"rhythm={RARE_CATEGORY}"
    tables = edited(planted(1)[1], "findings", "check == 'dynamics'", partner=rare, verdict="unclear")
    tables = edited(tables, "datasets", "dataset == 'gan'", verdict="unclear", summary=f"Unclear in {rare}.")
    shown = disclose(tables, ABOUT, load_policy("cms"))[0]
    assert "dynamics" not in set(shown["findings"].check)
    assert RARE_CATEGORY not in shown["datasets"].to_csv()


def test_a_handful_of_patients_releases_no_number():
    few = made_up.tables_of({name: made_up.patients(2, 9, rare=False) for name in (REAL, "gan")})
    for path, content in release_files(few, ABOUT, Policy(title="site", threshold=10)).items():
        if path.endswith(".csv") and path != "index.csv":
            assert not re.search(rb"\d", content), path


def test_the_index_lists_every_file_and_each_figure_has_its_table():
    files = folder("cms")
    index = read(files["index.csv"]).set_index("file")
    assert set(index.index) == set(files) - {"index.csv"}
    figures = index[index.index.str.endswith(".png")]
    assert len(figures) > 5
    assert all(len(read(files[table])) for table in figures.table)
    assert index.smallest_count["levels.csv"] == read(files["levels.csv"]).query("patients > 0").patients.min()
    assert index.policy.str.contains("no count under 11").all()
    assert b"[suppressed]" in files["series.csv"]


def test_the_order_of_findings_does_not_give_away_a_suppressed_verdict():
    tables = planted(1)[1]
    reordered = disclose({**tables, "findings": tables["findings"][::-1]}, ABOUT, load_policy("cms"))[0]
    key = ["check", "variable", "covariate", "level"]
    assert reordered["findings"][key].to_numpy().tolist() == released(1, "cms")["findings"][key].to_numpy().tolist()


def test_a_mean_that_one_wild_value_could_drive_is_suppressed():
    lone = ordinary()["series"].query("variable == 'pulse' and level == '(all)'")[:1]
    series = pd.concat([ordinary()["series"], lone.assign(step=9, patients=1, nonzero=1, value=OUTLIER, sd=0)])
    scores = disclose({**ordinary(), "series": series}, ABOUT, load_policy("cms"))[0]["scores"]
    slopes = scores.query("metric == 'slope'")
    assert list(slopes.variable[slopes.suppressed]) == ["pulse"]
