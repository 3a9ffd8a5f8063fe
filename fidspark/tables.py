"""The result tables: the only place where measuring, judging, reporting and storing meet."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_list_like

REAL, HOLDOUT = "real", "holdout"
ALL, MISSING, MEAN = "(all)", "(missing)", "(mean)"
COHORT = "(cohort)"  # the covariate of a named DTW cohort
CROSSED = " & "  # between the parts of an intersection's level
DIFFERS, UNCLEAR, MATCHES = "differs", "unclear", "matches"

Tables = dict[str, pd.DataFrame]

_TEXT, _INT, _REAL, _BOOL = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_WHERE = {"variable": _TEXT, "covariate": _TEXT, "level": _TEXT}
_SIZES = {"n_real": _INT, "n_dataset": _INT}  # distinct patients behind the row

_COLUMNS: dict[str, dict[str, pa.DataType]] = {
    "datasets": {
        "dataset": _TEXT,
        "role": _TEXT,  # real, synthetic, holdout or baseline
        "patients": _INT,
        "verdict": _TEXT,
        "summary": _TEXT,  # one sentence; it holds no count and no level's name
        "copies": _BOOL,
        "rank": _INT,  # among the synthetic datasets, 1 is best
        "recommended": _BOOL,
        # Each aspect's effect as a multiple of its tolerance; lower is better.
        **dict.fromkeys(["groupings", "dynamics", "predictability", "direction", "series"], _REAL),
    },
    "variables": {
        "variable": _TEXT,
        "kind": _TEXT,  # a category appears as one variable of kind `share` for each of its values, "rhythm=AF"
        "parent": _TEXT,  # for a share, the category variable
        "unit": _TEXT,
        "carry": _BOOL,
        "low": _REAL,  # what scales to 0 and 1 for DTW and clustering; it may be a patient's own value
        "high": _REAL,
        "observed_low": _REAL,  # the same from the real data alone, so that a wide `range` weakens no disclosure rule
        "observed_high": _REAL,
        "sd": _REAL,
    },
    "covariates": {"covariate": _TEXT, "crosses": pa.list_(_TEXT)},  # an intersection's levels read "F & 65+"
    "levels": {"dataset": _TEXT, "covariate": _TEXT, "level": _TEXT, "patients": _INT},  # in display order
    "scores": {
        "dataset": _TEXT,
        "metric": _TEXT,
        **_WHERE,  # a named DTW cohort is a level of the covariate "(cohort)"
        "value": _REAL,
        "reference": _REAL,
        **_SIZES,
        "note": _TEXT,
        "noise_low": _REAL,
        "noise_high": _REAL,
        "distance": _REAL,  # the untransformed distance behind the score
        "blind": _BOOL,  # no destructive baseline left the noise band; null if none ran
    },
    "findings": {
        "dataset": _TEXT,
        "check": _TEXT,
        **_WHERE,
        "effect": _REAL,
        "tolerance": _REAL,
        "p_adjusted": _REAL,
        "verdict": _TEXT,
        "summary": _TEXT,  # `claim` with its numbers
        "effect_low": _REAL,
        "effect_high": _REAL,
        "claim": _TEXT,  # the sentence without any number from the data
        "measure": _TEXT,  # what the check found most at odds, such as "mean" or "lag-1 autocorrelation"
        "partner": _TEXT,  # the other variable, for a correlation
        "first_step": _INT,  # the steps that the sentence is about, if it is not about all of them
        "last_step": _INT,
        "real_value": _REAL,
        "dataset_value": _REAL,
        **_SIZES,
        "z": _REAL,
        "cause": _INT,  # findings that differ for one reason share a number; 1 is a dataset's worst
        "headline": _BOOL,  # the one finding that stands for its cause
    },
    "changes": {  # only in a run that was compared with an earlier one
        "dataset": _TEXT,
        "check": _TEXT,
        **_WHERE,
        "change": _TEXT,  # new, worse or fixed
        "effect": _REAL,
        "previous_effect": _REAL,
        "summary": _TEXT,  # for a fix, what the earlier run found
    },
    "series": {
        "dataset": _TEXT,
        **_WHERE,
        "step": _INT,
        "value": _REAL,
        "patients": _INT,
        "time": _TEXT,  # the step's label: "2009-03", "Mon", "12"
        "sd": _REAL,
        "nonzero": _INT,  # patients whose value is not 0: the numerator of a prevalence
        "dominance": _REAL,  # an upper bound on the share of the absolute sum that two patients hold
    },
    "distributions": {
        "dataset": _TEXT,
        "metric": _TEXT,  # sampen, slope or curvature
        **_WHERE,
        "low": _REAL,  # null at an open end; both are null for the patients whose value is undefined
        "high": _REAL,
        "patients": _INT,
    },
    "dtw": {  # up to 50 by 50 patients of each matrix; the dataset `real` is real against real
        "dataset": _TEXT,
        "variable": _TEXT,
        "cohort": _TEXT,
        "real_patient": _TEXT,
        "patient": _TEXT,
        "distance": _REAL,
    },
    "silhouettes": {"variable": _TEXT, "k": _INT, "silhouette": _REAL, "chosen": _BOOL, "patients": _INT},
    "clusters": {
        "dataset": _TEXT,
        "variable": _TEXT,
        "cluster": _INT,
        **_SIZES,
        "real_share": _REAL,  # of every patient assigned, adjusted for dataset size: 0.5 each is the ideal
        "dataset_share": _REAL,
        "share_sd": _REAL,  # the spread of dataset_share over the repeats on the sample
        "share_min": _REAL,
        "share_max": _REAL,
        "centre": pa.list_(_REAL),  # scaled; for the variable "(all)", the mean over variables
    },
    "quality": {"dataset": _TEXT, "column": _TEXT, "problem": _TEXT, "count": _INT, "patients": _INT},  # or null
}
SCHEMAS = {name: pa.schema(list(columns.items())) for name, columns in _COLUMNS.items()}


def table(name: str, parts: Iterable[pd.DataFrame | Mapping[str, Any]]) -> pd.DataFrame:
    """Frames, or mappings of columns, as one frame with the table's columns and types. Absent columns are null."""
    return to_arrow(name, parts).to_pandas()


def to_arrow(name: str, parts: Iterable[pd.DataFrame | Mapping[str, Any]]) -> pa.Table:
    """Like `table`, in the form that is stored, where NaN is null."""
    schema = SCHEMAS[name]
    frame = stack(schema.names, parts)
    columns = [
        pa.array(frame[field.name], field.type, from_pandas=True)
        if frame[field.name].notna().any()
        else pa.nulls(len(frame), field.type)
        for field in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)


def stack(names: Sequence[str], parts: Iterable[pd.DataFrame | Mapping[str, Any]]) -> pd.DataFrame:
    """The named columns of all the parts. An audit has thousands of parts, too many to make a frame of each."""
    columns: dict[str, list[np.ndarray]] = {name: [] for name in names}
    for part in parts:
        size = max((len(part[name]) for name in part if is_list_like(part[name])), default=0)
        for name in names if size else ():
            columns[name].append(_as_array(part.get(name), size))
    return pd.DataFrame({name: np.concatenate(own) if own else np.empty(0, object) for name, own in columns.items()})


def _as_array(column: Any, size: int) -> np.ndarray:
    if isinstance(column, np.ndarray | pd.Series):
        return np.asarray(column)
    return np.fromiter(column, object, size) if is_list_like(column) else np.full(size, column, object)
