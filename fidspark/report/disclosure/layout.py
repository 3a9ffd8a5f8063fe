"""How each covariate's levels lie in a table: on one axis, or for an intersection on one axis for each part."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from fidspark.report.disclosure.pooling import PATIENTS, Hidden
from fidspark.tables import ALL, CROSSED, Tables

MOST_CELLS = 5_000  # of an intersection; nested covariates would fill memory with empty cells
Masks = dict[str, np.ndarray]  # hidden levels by the name of their axis


@dataclass(frozen=True)
class Layout:
    covariate: str
    axes: dict[str, list[str]]  # none for the whole population

    @property
    def shape(self) -> tuple[int, ...]:
        # Each axis ends in a nameless, always hidden level, for patients who are in the total and in no named level.
        return tuple(len(levels) + 1 for levels in self.axes.values())

    @property
    def positions(self) -> pd.Series:
        """Each level's place among the flattened cells."""
        places = np.arange(math.prod(self.shape)).reshape(self.shape)[(slice(-1),) * len(self.axes)]
        names = [CROSSED.join(parts) if parts else ALL for parts in product(*self.axes.values())]
        return pd.Series(np.ravel(places), names)

    def nothing_hidden(self, batch: int) -> Masks:
        return {
            axis: np.tile(np.arange(size) == size - 1, (batch, 1))
            for axis, size in zip(self.axes, self.shape, strict=True)
        }

    def is_margin_of(self, other: "Layout") -> bool:
        return self.covariate != other.covariate and self.axes.keys() <= other.axes.keys()

    def with_remainder(self, cells: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """Flattened cells [..., cell, measure] in the layout's shape, adding up to `whole`."""
        if self.axes:
            rest = np.maximum(whole - cells.sum(axis=-2), 0)
            cells[..., -1, :] = np.where(rest[..., [PATIENTS]] > 0, rest, 0)
        return cells.reshape(*cells.shape[:-2], *self.shape, cells.shape[-1])


def layouts(tables: Tables) -> list[Layout]:
    """Margins come before the tables that add up to them. An intersection that cannot be laid out is left out."""
    named = tables["levels"].query("covariate != @ALL")
    levels = {str(name): list(rows.unique()) for name, rows in named.groupby("covariate", sort=False)["level"]}
    declared = dict(tables["covariates"][["covariate", "crosses"]].to_numpy())
    found = [Layout(ALL, {})]
    for covariate in (name for name in levels if name in declared):
        crosses = declared[covariate]
        parts = list(crosses) if np.ndim(crosses) and len(crosses) else [covariate]
        layout = Layout(covariate, {part: levels.get(part, []) for part in parts})
        if math.prod(layout.shape) <= MOST_CELLS:
            names = layout.positions.index
            if names.is_unique and set(levels[covariate]) <= set(names):
                found.append(layout)
    return sorted(found, key=lambda layout: len(layout.axes))


def inherit(start: Masks, *earlier: Masks) -> Hidden:
    """`start`, with every level that an earlier table hides on the same axis."""
    for masks in earlier:
        start = {axis: mask | masks.get(axis, False) for axis, mask in start.items()}
    return list(start.values())
