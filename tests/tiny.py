"""Tiny cohorts written out in full, for tests whose answers are arithmetic."""

import numpy as np
import pandas as pd

from fidspark.batch.batch import prepare
from fidspark.batch.rows import Rows
from fidspark.spec import load_spec
from fidspark.stages.calibrate import fit_recipe
from tests.harness import audit_frames, keyed

CONFIG = {"patient": "id", "time": {"column": "t", "step": "1"}, "variables": ["x"], "min_patients": 1}


def cohort(*trajectories, **covariates):
    """A patient for each list of values, at the times 0, 1, 2... None is a blank."""
    rows = [
        {
            "id": patient,
            "t": t,
            "x": np.nan if x is None else float(x),
            **{k: v[patient] for k, v in covariates.items()},
        }
        for patient, values in enumerate(trajectories)
        for t, x in enumerate(values)
    ]
    return pd.DataFrame(rows)


def audit(real, other, **config):
    return audit_frames(real, {"other": other}, CONFIG | config)


def seconds(text):
    return pd.Timestamp(text).timestamp()


def batch_of(events, kind="number", **config):
    """Canonical events, as a list of rows, through to a batch."""
    spec = load_spec({"real": "unused", **CONFIG, **config})
    rows = Rows(keyed(pd.DataFrame(events), 0, True))
    recipe = fit_recipe(spec, kind, [rows], None, True)
    return prepare(rows, recipe), recipe


def trajectories(batch, row=0):
    """{patient: {step: value}} of the observed steps."""
    return {
        patient: {
            int(step): float(value)
            for step, value in zip(batch.steps[start:end], batch.values[row, start:end], strict=True)
            if not np.isnan(value)
        }
        for patient, start, end in zip(batch.ids.to_pylist(), batch.offsets, batch.offsets[1:], strict=False)
    }


def problems(batch):
    return {problem: int(counts.sum()) for (_, problem), counts in batch.problems.items()}
