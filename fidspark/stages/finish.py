"""The last stage, on the driver: the merged topics into the result tables, with their verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fidspark.batch.levels import check_level_count, display_order
from fidspark.errors import InputError
from fidspark.metrics.base import Columns, Rows
from fidspark.stages.fit import LEDGER, Design, blaming, reports
from fidspark.stages.measure import Ledger
from fidspark.stages.merge import Merged
from fidspark.stages.notes import notes
from fidspark.tables import ALL, SCHEMAS, Tables, table
from fidspark.verdicts.findings import decide
from fidspark.verdicts.overall import mark_blind, summarise

SetAside = Mapping[str, list[tuple[str, str, int]]]


def finish(design: Design, merged: Iterable[Merged], set_aside: SetAside) -> tuple[Tables, dict[str, Any]]:
    """The tables, and what the manifest says about them."""
    spec, topics = design.setting.spec, design.topics
    parts: dict[str, list[Columns]] = {name: [] for name in SCHEMAS}
    gathered: dict[str, dict[Any, Any]] = defaultdict(dict)
    null: dict[str, np.ndarray] = {}
    rows: list[tuple[str, Columns]] = []
    for own in sorted(merged, key=lambda own: own.topic):
        if isinstance(own.gathered, InputError):
            raise own.gathered
        owner, topic = topics[own.topic]
        gathered[owner][topic] = own.gathered
        null |= {dataset: np.maximum(null.get(dataset, 0), largest) for dataset, largest in own.null.items()}
        rows += own.rows
    ledgers = gathered[LEDGER[0]][LEDGER[1]]
    for pairing in design.pairings:
        rows += pairing.conclude(defaultdict(dict, gathered[pairing.name]))
    for name, columns in [*rows, *_counts(design, ledgers, set_aside), *_descriptions(design)]:
        parts[name].append(columns)

    findings = decide(parts["findings"], null)
    parts["findings"] = [findings]
    tables = {name: table(name, own) for name, own in parts.items()}
    order = {name: place for place, name in enumerate(design.roles)}
    for name in ("scores", "series", "findings", "distributions", "clusters", "dtw"):
        tables[name] = tables[name].sort_values("dataset", key=lambda names: names.map(order), kind="stable")
    unwanted = {name for own in design.pairings for name in set(own.score_names) - set(reports(spec, own))}
    tables["scores"] = mark_blind(tables["scores"][~tables["scores"]["metric"].isin(unwanted)], design.roles)
    sizes = {name: ledger.levels[ALL, ALL] for name, ledger in ledgers.items()}
    tables["datasets"] = table("datasets", [summarise(findings, design.roles, sizes, spec.ranking)])
    tables = {name: frame.reset_index(drop=True) for name, frame in tables.items()}

    judged = tables["datasets"].dropna(subset="verdict")
    verdicts = dict(zip(judged["dataset"], judged["verdict"], strict=True))
    return tables, {
        "time": design.setting.recipe.clock.describe(),
        "notes": notes(design.setting.recipe, tables),
        "verdicts": verdicts,
    }


def _counts(design: Design, ledgers: Mapping[str, Ledger], set_aside: SetAside) -> Rows:
    covariates = design.setting.spec.covariates
    every = {level for ledger in ledgers.values() for level in ledger.levels}
    order = [(ALL, ALL)]
    for covariate in covariates:
        own = [level for level in every if level[0] == covariate.name]
        order += sorted(own, key=lambda level: display_order(covariates, *level))
    for dataset, ledger in ledgers.items():
        with blaming(dataset):
            for name, count in Counter(name for name, _ in ledger.levels).items():
                check_level_count(name, count)
        levels = [(*level, ledger.levels[level]) for level in order if level in ledger.levels]
        yield "levels", pd.DataFrame(levels, columns=["covariate", "level", "patients"]).assign(dataset=dataset)
        problems: list[tuple[Any, ...]] = [(*problem, None) for problem in set_aside.get(dataset, ())]
        problems += [(*key, count, ledger.affected[key]) for key, count in sorted(ledger.counts.items())]
        yield (
            "quality",
            pd.DataFrame(problems, columns=["column", "problem", "count", "patients"]).assign(dataset=dataset),
        )


def _descriptions(design: Design) -> Rows:
    spec = design.setting.spec
    variables = [
        {
            "variable": scale.name,
            "kind": scale.kind,
            "parent": spec.variables[scale.source].name if scale.kind == "share" else None,
            "unit": scale.unit,
            "carry": spec.variables[scale.source].carry,
            "low": scale.low,
            "high": scale.high,
            "observed_low": scale.observed[0],
            "observed_high": scale.observed[1],
            "sd": scale.sd,
        }
        for scale in design.setting.scales
    ]
    yield "variables", pd.DataFrame(variables)
    crosses = [list(covariate.cross or ()) for covariate in spec.covariates]
    yield "covariates", {"covariate": [covariate.name for covariate in spec.covariates], "crosses": crosses}
