"""The covariate series: which points are shown, and their values as they are released."""

import numpy as np
import pandas as pd

from fidspark.report.disclosure import pooling
from fidspark.report.disclosure.digits import significant, to_resolution
from fidspark.report.disclosure.layout import Layout, inherit
from fidspark.report.disclosure.levels import HiddenLevels, earlier_masks, real_first
from fidspark.report.disclosure.names import Names
from fidspark.report.disclosure.points import measures, off_bound
from fidspark.report.disclosure.pooling import BARRED, NONZERO, PATIENTS, Hidden
from fidspark.report.policy import Policy
from fidspark.report.view import PROPORTIONS, WHERE
from fidspark.tables import ALL, REAL, Tables

CATEGORY = "(category)"  # the axis of a category's shares; it has one level for any other variable
POINT = ["dataset", *WHERE, "step"]


def shown_points(
    tables: Tables,
    series: pd.DataFrame,
    layouts: list[Layout],
    names: Names,
    hidden_levels: HiddenLevels,
    policy: Policy,
) -> pd.Series:
    """For each of the described points in `series`, whether it may be shown."""
    variables = tables["variables"]
    shown = np.zeros(len(series), bool)
    measured = measures(series, tables["datasets"], policy)
    rows_of = series.groupby(["variable", "dataset", "covariate"]).indices
    step, level = series.step.to_numpy(), series.level.to_numpy()
    positions = {layout.covariate: layout.positions for layout in layouts}
    for _, family in variables.groupby(variables.parent.fillna(variables.variable)):
        steps = np.unique(step[series.variable.isin(family.variable)])
        if not len(steps):
            continue
        rare = {CATEGORY: np.tile(~names.cover(family), (len(steps), 1))}
        hidden: HiddenLevels = {}
        for dataset in real_first(tables):
            whole = np.empty(0)
            for layout in layouts:
                places = positions[layout.covariate]
                parts = [rows_of.get((name, dataset, layout.covariate), np.empty(0, int)) for name in family.variable]
                rows, member = np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
                place = places.index.get_indexer(level[rows])
                rows, member, place = (values[place >= 0] for values in (rows, member, place))
                at = np.searchsorted(steps, step[rows]), member, places.to_numpy()[place]
                flat = np.zeros((len(steps), len(family), int(np.prod(layout.shape)), BARRED + 1))
                flat[at] = measured[rows]
                whole = whole if layout.axes else flat[:, :, 0]
                cells = layout.with_remainder(flat, whole)

                start = {**rare, **layout.nothing_hidden(len(steps))}
                earlier = earlier_masks(hidden, dataset, layout, layouts)
                masks = inherit(start, hidden_levels.get((dataset, layout.covariate), {}), *earlier)
                masks = _hide(cells, masks, bool(family.carry.any()), policy)
                hidden[dataset, layout.covariate] = dict(zip(start, masks, strict=True))
                shown[rows] = pooling.shown_cells(cells, masks).reshape(flat.shape[:-1])[at]
    return pd.Series(shown, series.index)


def _hide(cells: np.ndarray, start: Hidden, carry: bool, policy: Policy) -> Hidden:
    if len(start) > 1:
        # Variables share their denominators, so those are protected first, in a way that is the same for them all.
        denominators = pooling.plain_counts(cells[..., PATIENTS].max(axis=1))
        start = [start[0], *pooling.choose_hidden(denominators, start[1:], policy)]
    hidden = pooling.choose_hidden(cells, start, policy)
    return _thin_steps(cells, hidden, policy) if carry else hidden


def _thin_steps(cells: np.ndarray, hidden: Hidden, policy: Policy) -> Hidden:
    """A carried flag's rise between two steps is a count of new cases, for each level and for the pool of hidden ones.

    So the same levels are hidden at every step, and a step is shown once every block has risen by enough, or by none.
    """
    usable = np.flatnonzero(pooling.shown_cells(cells, hidden).reshape(len(cells), -1).any(axis=1))
    if not len(usable):
        return hidden
    fixed = [np.broadcast_to(mask[usable[len(usable) // 2]], mask.shape).copy() for mask in hidden]
    blocks = pooling.pooled(cells, fixed).reshape(len(cells), -1, cells.shape[-1])
    fits = np.all([(own <= mask).all(axis=1) for own, mask in zip(hidden, fixed, strict=True)], axis=0)
    cases = blocks[..., NONZERO]
    kept: list[int] = []
    for step in np.flatnonzero(fits & ~pooling.unsafe(blocks, policy).any(axis=1)):
        if not kept or not policy.is_small(np.abs(cases[step] - cases[kept[-1]])).any():
            kept.append(int(step))
    fixed[0][np.setdiff1d(np.arange(len(cells)), kept)] = True
    return fixed


def release_series(
    tables: Tables, values: pd.DataFrame, levels: pd.DataFrame, names: Names, policy: Policy
) -> pd.DataFrame:
    """A row for every named level at every step with a crowd, so that an absent row tells nothing."""
    series = tables["series"]
    whole = series[series.covariate == ALL]
    crowded = whole[(whole.patients >= policy.threshold) & names.cover(whole)]
    steps = crowded[["variable", "step", "time"]].drop_duplicates(["variable", "step"]).sort_values("step")
    steps = tables["variables"][["variable"]].merge(steps)
    everyone = tables["datasets"][["dataset"]].assign(covariate=ALL, level=ALL)
    strata = pd.concat([everyone, levels[list(everyone)]])
    released = strata.merge(steps, how="cross").merge(values, how="left", on=POINT)
    return released[[*POINT, "time", "value", "sd", "patients", "nonzero"]].assign(suppressed=released.patients.isna())


def released_values(points: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """Only a proportion has an SD. Beside a mean, it would tell how many patients are exceptions, and by how much."""
    proportion, total = points.proportion, points.value * points.patients
    cases, wholes = policy.rounded_fraction(total.round(6).where(proportion, 0), points.patients)
    patients = np.where(proportion, wholes, policy.rounded(points.patients))
    share = cases / wholes
    # Digits far below the noise say nothing about the mean, but would give back the exact sum and count.
    mean = to_resolution(points.value, np.fmax(points.sd, points.usual_sd) / np.sqrt(points.patients) / 5)
    rate = significant(policy.rounded(total.round(6)) / patients, 4)
    return points[POINT].assign(
        value=np.select([proportion, points.kind == "count"], [significant(share, 4), rate], mean),
        sd=np.where(proportion, significant(np.sqrt(share * (1 - share)), 2), np.nan),
        patients=patients,
        nonzero=np.where(proportion, cases, np.nan),
    )


def release_variables(
    variables: pd.DataFrame, points: pd.DataFrame, shown: pd.Series, names: Names, policy: Policy
) -> pd.DataFrame:
    """The overall SD, for the charts' noise bands, is given where many real patients are known to share in it."""
    whole = points[shown & (points.dataset == REAL) & (points.covariate == ALL)]
    undriven = whole.usual_sd == whole.variable.map(variables.set_index("variable").sd)
    shared = whole.variable[undriven & ~(off_bound(whole) < policy.threshold)]
    sd = variables.sd.where(variables.variable.isin(shared) & ~variables.kind.isin(PROPORTIONS))
    return variables[["variable", "kind", "unit"]].assign(sd=significant(sd, 2))[names.cover(variables)]
