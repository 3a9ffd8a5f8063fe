"""The audit's stages run in this process, with no Spark, on tidy wide frames with numeric time."""

import json
import zlib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa

from fidspark.events import covariate_column, variable_column
from fidspark.spec import load_spec
from fidspark.stages import fit
from fidspark.stages.finish import finish
from fidspark.stages.measure import PATIENTS, measure
from fidspark.stages.merge import merge


def audit_frames(real, synthetic, config):
    """Takes frames with the config's own columns. Variables must be listed."""
    spec = load_spec({**config, "real": "unused", "synthetic": dict.fromkeys(set(synthetic) - {"holdout"}, "unused")})
    events = {}
    for name, frame in {"real": real, **synthetic}.items():
        events[name] = pd.DataFrame({"patient": frame[spec.patient], "time": frame[spec.time.column].astype(float)})
        for index, variable in enumerate(spec.variables):
            events[name][variable_column(index)] = frame[variable.column or variable.name]
        for index, covariate in enumerate(spec.covariates):
            if not covariate.cross and not covariate.from_:
                events[name][covariate_column(index)] = frame[covariate.column or covariate.name]
        if spec.weight in frame:
            events[name]["weight"] = frame[spec.weight]
    return audit_events(events, spec)


def audit_events(events, spec, time_kind="number", arrow_rows=10_000):
    """Takes canonical event frames by dataset, the real one first."""
    fit.check_choices(spec)
    tables = {name: keyed(frame, spec.seed, name == "real") for name, frame in events.items()}
    samples = []
    for name, table in tables.items():
        role = name if name in ("real", "holdout") else "synthetic"
        keys = table["key"].to_numpy()
        fraction = fit.sample_fraction(role, len(keys), np.count_nonzero(np.diff(keys)) + 1)
        samples.append(fit.Sample(name, role, table.filter(keys < fraction * 2.0**63), fraction, len(table)))
    recipe_extremes = lambda recipe: fit.extremes_of(fit.Rows(tables["real"]), recipe)  # noqa: E731
    design, batches = fit.calibrate(spec, time_kind, samples, None, recipe_extremes)
    fit.fit_metrics(design, batches)
    pieces = [piece for name, table in tables.items() for piece in measure(design, name, table.to_batches(arrow_rows))]
    pieces.sort(key=lambda piece: piece[:3])
    results, about = finish(design, merge(design, [piece for piece in pieces if piece.topic != PATIENTS]), {})
    names = list(design.roles)
    return Audit(
        tables=results,
        about={"config": json.loads(json.dumps(spec.describe())), "inputs": {}, "timings": {}, **about},
        patient_rows=[(names[piece.dataset], piece.content) for piece in pieces if piece.topic == PATIENTS],
        **results,
    )


class Audit(SimpleNamespace):
    @property
    def patients(self):
        return pa.concat_tables(rows.table(name) for name, rows in self.patient_rows).to_pandas()

    def score(self, metric, variable, level="(all)", dataset=None):
        scores = self.scores if dataset is None else self.scores[self.scores.dataset == dataset]
        (row,) = scores[
            (scores.metric == metric) & (scores.variable == variable) & (scores.level == level)
        ].itertuples()
        return row


def keyed(frame, seed, is_real):
    codes, ids = pd.factorize(frame["patient"])
    salt = np.uint64(zlib.crc32(f"{seed} {is_real}".encode()))
    keys = (pd.util.hash_array(pd.util.hash_array(np.asarray(ids)) ^ salt) >> np.uint64(1)).astype(np.int64)[codes]
    table = frame if isinstance(frame, pa.Table) else pa.Table.from_pandas(frame, preserve_index=False)
    return table.append_column("key", pa.array(keys)).take(np.argsort(keys, kind="stable"))
