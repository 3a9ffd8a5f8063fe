"""Result tables worked out the slow way from made-up patients, so that tests know every true count."""

import numpy as np
import pandas as pd

from fidspark.tables import ALL, MEAN, REAL, SCHEMAS, table
from tests.harness import audit_frames

ABOUT = {
    "run": {"id": "r1", "time": "2030-01-02T03:04:05Z"},
    "config": {"min_patients": 10, "real": "/secret/path.parquet"},
    "inputs": {"real": "select * from secret_table"},
    "time": {"step": "1mo", "origin": "first_event", "axis": "months since first event", "per": "month"},
    "notes": ["A patient is observed from the first event to the last.", "3 patients have no usable time."],
}
RARE_LEVEL, RARE_CATEGORY, PATIENT_ID, OUTLIER = "Zanzibar", "Torsades", "MRN-77001", 98_765_432.0
STEPS = 4
COVARIATES = {"sex": None, "site": None, "sex & site": ["sex", "site"]}
RHYTHMS = ["sinus", "AF", "paced", "flutter", RARE_CATEGORY]
KINDS = {"pulse": "number", "paid": "amount", "smoker": "binary", "diabetes": "flag"}
KINDS |= {f"rhythm={name}": "share" for name in RHYTHMS}


def patients(seed, size=900, rare=True):
    """A row for each patient and step. With `rare`, small cells of every kind are planted."""
    rng = np.random.default_rng(seed)
    people = pd.DataFrame({"sex": rng.choice(["F", "M"], size)})
    sites = [0.42, 0.3, 0.18, 0.07, 0.03] if rare else [0.2] * 5
    people["site"] = rng.choice(["north", "south", "east", "west", "isle"], size, p=sites)
    people["onset"] = rng.geometric(rng.uniform(0.01, 0.2) if rare else 0.2, size) - 1
    people["last"] = rng.geometric(0.15, size) - 1 if rare and seed % 2 else STEPS
    if rare:
        people.loc[: rng.integers(0, 6), "site"] = RARE_LEVEL
    people["sex & site"] = people.sex + " & " + people.site
    rows = people.reset_index(names="id").merge(pd.DataFrame({"step": range(STEPS)}), how="cross")
    rows = rows[rows.step <= rows["last"]].reset_index(drop=True)
    rows["pulse"] = rng.normal(80, 12, len(rows)).round()
    rows["paid"] = rng.gamma(2, 100, len(rows)) * (rng.random(len(rows)) < 0.6)
    rows["smoker"] = 1.0 * (rng.random(len(rows)) < (rng.choice([0.04, 0.2, 0.93]) if rare else 0.5))
    rows["diabetes"] = 1.0 * (rows.step >= rows.onset)
    rhythm = rng.choice(RHYTHMS[:-1], len(rows), p=[0.5, 0.3, 0.16, 0.04] if rare else None).astype(object)
    if rare:
        rhythm[rows.id.isin([50, 51])] = RARE_CATEGORY
        rows.loc[rows.index[rows.id == 99][0], "paid"] = OUTLIER
    return rows.assign(**{f"rhythm={name}": 1.0 * (rhythm == name) for name in RHYTHMS})


def strata(rows):
    yield ALL, ALL, rows
    for covariate in COVARIATES:
        for level, members in rows.groupby(covariate):
            yield covariate, level, members


def tables_of(datasets):
    """`datasets` maps names to frames like those of `patients`; the first is the real one."""
    parts = {name: [] for name in SCHEMAS if name != "changes"}
    parts["covariates"] = [{"covariate": name, "crosses": crosses} for name, crosses in COVARIATES.items()]
    for name, kind in KINDS.items():
        parent, sd = "rhythm" if kind == "share" else None, {"pulse": 12, "paid": 150}.get(name, 0.5)
        facts = {"kind": kind, "parent": parent, "carry": name == "diabetes", "sd": sd, "high": OUTLIER}
        parts["variables"].append({"variable": name, "unit": "bpm" if name == "pulse" else None, **facts})
    for rank, (dataset, rows) in enumerate(datasets.items()):
        judged = {"role": "synthetic", "verdict": "differs", "summary": "Differs on series.", "rank": rank}
        size = rows.id.nunique()
        parts["datasets"].append({"dataset": dataset, "patients": size, **(judged if rank else {"role": REAL})})
        for covariate, level, members in strata(rows):
            where = {"dataset": dataset, "covariate": covariate, "level": level}
            parts["levels"].append({**where, "patients": members.id.nunique()})
            parts["series"] += _points(members, where)
            if rank:
                sizes = {"n_dataset": members.id.nunique(), "n_real": 500}
                _judge(parts, {**where, **sizes})
        _trajectories(parts, dataset, rows)
    return {name: table(name, [pd.DataFrame(rows)]) for name, rows in parts.items()}


def _points(members, where):
    steps, values = members.step.to_numpy(), members[list(KINDS)].to_numpy()
    for step in np.unique(steps):
        for variable, own in zip(KINDS, values[steps == step].T, strict=True):
            numbers = {"value": own.mean(), "sd": own.std(), "patients": len(own), "nonzero": np.count_nonzero(own)}
            dominance = np.sort(own)[-2:].sum() / own.sum() if own.any() else 0
            yield {**where, "variable": variable, "step": step, "time": f"m{step}", **numbers, "dominance": dominance}


def _judge(parts, where):
    for variable in KINDS:
        place = {**where, "variable": variable}
        score = {**place, "value": 0.61234567, "reference": 1, "noise_low": 0.7, "noise_high": 0.9}
        parts["scores"] += [{**score, "metric": name} for name in ("rmse", "pearson", "sampen", "slope", "mine")]
        parts["scores"].append({**score, "metric": "dtw_max", "value": OUTLIER})
        if where["level"] in ("F", "north"):
            parts["scores"].append({**score, "metric": "rmse", "level": MEAN})
        claim = f"{variable}, {where['level']}: is higher than real"
        finding = {**place, "effect": 0.3456, "tolerance": 0.1, "verdict": "differs", "real_value": OUTLIER}
        finding |= {"claim": claim, "summary": f"{claim}, by {OUTLIER:.0f}", "dataset_value": 1}
        for check in ("series", "dynamics", "mine"):
            cause = {"cause": list(KINDS).index(variable) + 1, "headline": (where["level"], check) == (ALL, "series")}
            parts["findings"].append({**finding, "check": check, **cause})


def _trajectories(parts, dataset, rows):
    rng, size = np.random.default_rng(len(rows)), rows.id.nunique()
    where = {"dataset": dataset, "variable": "pulse", "covariate": ALL, "level": ALL}
    edges = [None, 0.25, 0.5, 1, 1.5, 2, 3, None]
    counts = rng.multinomial(size, [0.004, 0.01, 0.3, 0.37, 0.3, 0.006, 0.002, 0.008])
    for metric in ("sampen", "slope"):
        for low, high, count in zip(edges, [*edges[1:], None], counts, strict=True):
            parts["distributions"].append({**where, "metric": metric, "low": low, "high": high, "patients": count})
    parts["quality"] += [
        {"dataset": dataset, "column": "pulse", "problem": "out of range", "count": 400, "patients": 3},
        {"dataset": dataset, "column": "paid", "problem": "unreadable", "count": 400, "patients": 102},
        {"dataset": dataset, "column": "id", "problem": "no patient id", "count": 400},
    ]
    pairs = [(f"{PATIENT_ID}{i}", f"{PATIENT_ID}{j}", i + j) for i in range(3) for j in range(3)]
    parts["dtw"] += [{**where, "cohort": ALL, "real_patient": a, "patient": b, "distance": d} for a, b, d in pairs]
    if dataset == REAL:
        parts["silhouettes"].append({"variable": "pulse", "k": 4, "silhouette": 0.4, "chosen": True, "patients": size})
        return
    real_size = parts["datasets"][0]["patients"]
    sizes = zip(*(rng.multinomial(n, [0.5, 0.3, 0.195, 0.005]) for n in (real_size, size)), strict=True)
    for cluster, (n_real, n_dataset) in enumerate(sizes):
        shares = {"real_share": 0.5, "dataset_share": 0.5, "centre": [0.1, OUTLIER]}
        parts["clusters"].append({**where, "cluster": cluster, "n_real": n_real, "n_dataset": n_dataset, **shares})


def visits(seed, size=400, steps=4):
    """Rows for a whole audit. `p` numbers the patients from 0."""
    rng, p = np.random.default_rng(seed), np.repeat(np.arange(size), steps)
    x = 120 + rng.normal(0, 10, size)[p] + rng.normal(0, 5, len(p))
    return pd.DataFrame({"id": p + seed * size, "p": p, "t": np.tile(np.arange(steps), size), "x": x})


def audited(real, other, **config):
    usual = {"patient": "id", "time": {"column": "t", "step": "1"}, "variables": ["x"]}
    quick = {"metrics": ["rmse", "pearson", "ds", "sts"], "checks": ["series"]}
    result = audit_frames(real, {"gan": other}, usual | quick | config)
    return {name: rows for name, rows in result.tables.items() if name != "changes"}, result.about
