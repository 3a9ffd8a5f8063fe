"""Each patient's level of each covariate."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fidspark import limits
from fidspark.batch.clock import whole_months
from fidspark.batch.recipe import Recipe
from fidspark.batch.rows import Rows
from fidspark.errors import InputError
from fidspark.events import covariate_column
from fidspark.spec.data import Covariate
from fidspark.tables import CROSSED, MEAN, MISSING

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


class Levels(NamedTuple):
    names: list[str]
    codes: np.ndarray  # an index into names for each patient


def spell(text: str) -> str:
    """One spelling for 1, 1.0 and "1", and for True and true. Leading zeros stay, as they matter in codes."""
    text = unicodedata.normalize("NFC", text.strip())  # macOS stores accents as separate characters
    if _NUMBER.fullmatch(text) and "." in text:
        return text.rstrip("0").rstrip(".")
    if text == MEAN:
        return f"'{text}'"
    return text.lower() if text.lower() in ("true", "false") else text


def natural_order(name: str) -> tuple[int, float, str]:
    return (0, float(name), name) if _NUMBER.fullmatch(name) else (1 + (name == MISSING), 0, name)


def encode(column: pa.ChunkedArray, missing: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The column's distinct spellings in natural order, and each row's index among them, or -1 if it is missing."""
    encoded = column.combine_chunks().dictionary_encode()
    spelled = [spell(text or "") for text in encoded.dictionary.cast(pa.string()).to_pylist()]
    absent = {"", "nan", "NaN", MISSING, *map(spell, missing)}
    names = sorted(set(spelled) - absent, key=natural_order)
    index = {name: code for code, name in enumerate(names)}
    recode = np.array([*(index.get(name, -1) for name in spelled), -1])
    return names, recode[encoded.indices.fill_null(-1).to_numpy()]


def bin_names(bins: Sequence[float]) -> list[str]:
    edges = [f"{edge:.12g}" for edge in bins]
    return [f"<{edges[0]}", *(f"{low}-<{high}" for low, high in pairwise(edges)), f"{edges[-1]}+"]


def read_levels(rows: Rows, recipe: Recipe, start: np.ndarray) -> dict[str, Levels]:
    """Every covariate but the intersections."""
    levels = {}
    for index, covariate in enumerate(recipe.spec.covariates):
        if covariate.cross:
            continue
        column = covariate_column(index)
        if covariate.from_:
            names, codes = _of_numbers(_ages(rows, covariate, recipe, start), covariate)
        elif covariate.bins:
            values = rows.numbers(column)
            values[np.isin(values, recipe.missing_numbers)] = np.nan
            names, codes = _of_numbers(values, covariate)
            codes = rows.earliest(codes)
        else:
            names, codes = encode(rows.table[column], recipe.spec.missing)
            codes = rows.earliest(codes[rows.order])
        levels[covariate.name] = Levels([*names, MISSING], np.where(codes < 0, len(names), codes))
    return levels


def _of_numbers(values: np.ndarray, covariate: Covariate) -> tuple[list[str], np.ndarray]:
    if not covariate.bins:
        return encode(pa.chunked_array([pa.array(values, from_pandas=True)]), ())
    codes = np.searchsorted(covariate.bins, values, side="right")
    return bin_names(covariate.bins), np.where(np.isfinite(values), codes, -1)


def _ages(rows: Rows, covariate: Covariate, recipe: Recipe, start: np.ndarray) -> np.ndarray:
    birth = rows.per_patient("birth")
    if recipe.clock.kind != "date":
        return np.floor(start - birth)
    if covariate.at:
        start = np.full(rows.size, pd.Timestamp(covariate.at).timestamp())
    return np.floor(whole_months(birth, start) / 12)


def intersect(parts: Sequence[Levels]) -> Levels:
    present, codes = np.unique(np.column_stack([part.codes for part in parts]), axis=0, return_inverse=True)
    names = [CROSSED.join(part.names[code] for part, code in zip(parts, row, strict=True)) for row in present]
    return Levels(names, codes.ravel())


def display_order(covariates: Sequence[Covariate], name: str, level: str) -> tuple[tuple[int, float, str], ...]:
    """A sort key that puts bins and numbers in their own order, and the missing level last."""
    covariate = next(covariate for covariate in covariates if covariate.name == name)
    if covariate.cross:
        parts = zip(covariate.cross, level.split(CROSSED), strict=False)
        return tuple(key for part in parts for key in display_order(covariates, *part))
    if covariate.bins and level in (bins := bin_names(covariate.bins)):
        return ((0, bins.index(level), level),)
    return (natural_order(level),)


def check_level_count(covariate: str, count: int) -> None:
    if count > limits.LEVELS:
        raise InputError(
            f"The covariate '{covariate}' has more than {limits.LEVELS} levels.",
            f"Group its values with covariates.{covariate}.bins, or leave it out.",
        )
