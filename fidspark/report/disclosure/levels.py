"""The sizes of the levels. What is hidden here is hidden in every other table too."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fidspark.report.disclosure.layout import Layout, Masks, inherit
from fidspark.report.disclosure.names import Names
from fidspark.report.disclosure.pooling import choose_hidden, plain_counts, shown_cells
from fidspark.report.policy import Policy
from fidspark.tables import REAL, Tables

HiddenLevels = dict[tuple[str, str], Masks]  # by dataset and covariate


def release_levels(
    tables: Tables, layouts: list[Layout], names: Names, policy: Policy
) -> tuple[pd.DataFrame, HiddenLevels]:
    totals = tables["datasets"].set_index("dataset").patients.fillna(0)
    given = dict(iter(tables["levels"].groupby(["dataset", "covariate"])))
    hidden: HiddenLevels = {}
    released = [tables["levels"].iloc[:0].assign(suppressed=False)]
    for dataset in real_first(tables):
        for layout in (layout for layout in layouts if layout.axes):
            positions, counts = layout.positions, np.zeros(np.prod(layout.shape))
            rows = given.get((dataset, layout.covariate), released[0])
            counts[positions[rows.level]] = rows.patients.fillna(0)
            cells = layout.with_remainder(plain_counts(counts[None]), plain_counts(np.array([totals[dataset]])))
            rare = {axis: np.append(~names.of_levels(axis, levels), True) for axis, levels in layout.axes.items()}
            start = inherit(layout.nothing_hidden(1), rare, *earlier_masks(hidden, dataset, layout, layouts))
            masks = choose_hidden(cells, start, policy)
            hidden[dataset, layout.covariate] = dict(zip(layout.axes, masks, strict=True))
            named = positions[names.of_levels(layout.covariate, positions.index)]
            shown = shown_cells(cells, masks).ravel()[named] | ((counts[named] == 0) & policy.zeros)
            where = {"dataset": dataset, "covariate": layout.covariate, "level": named.index}
            patients = np.where(shown, policy.rounded(counts[named]), np.nan)
            released.append(pd.DataFrame({**where, "patients": patients, "suppressed": ~shown}))
    return pd.concat([rows for rows in released if len(rows)] or released, ignore_index=True), hidden


def real_first(tables: Tables) -> list[str]:
    return sorted(tables["datasets"].dataset, key=lambda dataset: dataset != REAL)


def earlier_masks(hidden: HiddenLevels, dataset: str, layout: Layout, layouts: list[Layout]) -> Iterator[Masks]:
    """What the table's margins hide, and what the real data hides, since any dataset may hold the real patients."""
    yield hidden.get((REAL, layout.covariate), {})
    yield from (hidden.get((dataset, margin.covariate), {}) for margin in layouts if margin.is_margin_of(layout))
