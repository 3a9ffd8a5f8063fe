"""A check's readings, tested: how large each difference is, how sure that is, and how large chance makes them.

Each estimate is tested through how much each group moves it when the two datasets are pooled. That does not depend on
the groups' labels, so a permutation test on it is exact, and a thousand shuffles are one matrix product.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fidspark.metrics.base import Columns, Metric, Reading
from fidspark.verdicts.comparison import Comparison
from fidspark.verdicts.sentences import Difference, describe

_ONE_SIDED_95 = 1.7  # Student's t with 31 degrees of freedom, the fewest that a side has
_GENERAL_FIRST = 1.15  # a narrower estimate words the finding only if it is this much surer than the most general
_COLUMNS_AT_ONCE = 4_096


@dataclass
class Tested:
    """Arrays are [level, estimate], over all the readings of a check."""

    real: np.ndarray
    other: np.ndarray
    support: np.ndarray  # [2, level, estimate]
    usable: np.ndarray
    decides: np.ndarray
    tolerance: np.ndarray
    size: np.ndarray  # the difference, scale-free
    error: np.ndarray  # its standard error
    statistic: np.ndarray  # standardised by its permutation distribution
    preference: np.ndarray


def examine(metric: Metric, comparison: Comparison) -> tuple[Columns, np.ndarray]:
    """Candidate findings, and each shuffle's largest statistic.

    A level has a calm row, to show if nothing is significant, and may have an alarm row. Which of them stands is
    settled once the shuffles of every check are in.
    """
    state = comparison.left_out()
    readings, largest = metric.readings(state), np.zeros(len(comparison.shuffles))
    if not readings:
        return {}, largest
    for reading in readings:
        reading.values = np.atleast_3d(reading.values)
    tested, influence = _test(metric, readings, comparison, state.observed[:2, :, None])
    labels = comparison.shuffles.astype(np.float32)
    for start in range(0, influence.shape[1], _COLUMNS_AT_ONCE):
        np.maximum(largest, np.abs(labels @ influence[:, start : start + _COLUMNS_AT_ONCE]).max(1), out=largest)

    # Among so many estimates the largest is inflated, by about the root of twice the log of their number.
    inflation = max(1, 2 * np.log(tested.size.shape[1] * comparison.all_levels))
    effect = np.sqrt(np.maximum(tested.size**2 - inflation * tested.error**2, 0))
    effect = np.where(np.isinf(tested.statistic), tested.size, effect)
    high = tested.size + _ONE_SIDED_95 * tested.error
    z = tested.size / tested.error
    alarming = tested.usable & (effect > tested.tolerance)
    decided = np.asarray(tested.decides.any(1))
    shown = np.where(decided[:, None], tested.decides, tested.usable)

    def best(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        return np.where(among, values, -1).argmax(1)

    first = not comparison.is_first_block
    calm, alarm = (np.flatnonzero(where[first:].any(1)) + first for where in (shown, alarming))
    level = np.concatenate([calm, alarm])
    surest = np.where(np.isinf(tested.statistic), np.inf, z * tested.preference)
    at = level, np.concatenate([best(high / tested.tolerance, shown)[calm], best(surest, alarming)[alarm]])
    statistic = np.concatenate(
        [tested.statistic[at][: len(calm)], np.where(alarming, tested.statistic, 0).max(1)[alarm]]
    )

    owners = [(reading, index) for reading in readings for index in range(reading.values.shape[2])]
    is_alarm = np.arange(len(level)) >= len(calm)
    words = [
        describe(metric, comparison.dataset, Difference(owners[k][0], owners[k][1], x, y, size))
        for k, x, y, size in zip(at[1], tested.real[at], tested.other[at], tested.size[at], strict=True)
    ]
    columns = {
        "effect": effect[at],
        "tolerance": tested.tolerance[at],
        "effect_low": np.maximum(tested.size - np.sqrt(inflation) * tested.error, 0)[at],
        "effect_high": high[at],
        "real_value": tested.real[at],
        "dataset_value": tested.other[at],
        "n_real": np.floor(tested.support[0][at]),
        "n_dataset": np.floor(tested.support[1][at]),
        "z": z[at],
        "statistic": statistic,
        "alarm": is_alarm,
        "decided": decided[level],
        **{key: [own[key] for own in words] for key in (words[0] if words else ())},
    }
    return {"check": metric.name, **_in_level_order(columns, level, tested.usable.sum(1) == 0, comparison)}, largest


def _in_level_order(
    columns: dict[str, Any], level: np.ndarray, untestable: np.ndarray, comparison: Comparison
) -> dict[str, np.ndarray]:
    """Adds a bare row for each level that is too small to test."""
    bare = np.flatnonzero(untestable)
    # Where levels can be tested and the whole population cannot, the check is about levels alone.
    bare = bare[bare >= (not comparison.is_first_block or not untestable.all())]
    level = np.concatenate([level, bare])
    order = np.argsort(level, kind="stable")
    rows = {key: np.concatenate([np.array(own, object), [None] * len(bare)])[order] for key, own in columns.items()}
    return rows | {"covariate": comparison.names[level[order], 0], "level": comparison.names[level[order], 1]}


def _test(
    metric: Metric, readings: list[Reading], comparison: Comparison, observed: np.ndarray
) -> tuple[Tested, np.ndarray]:
    def each(part: Callable[[Reading], object], *leading: int) -> np.ndarray:
        parts = [np.broadcast_to(np.asarray(part(r)), (*leading, *r.values.shape[1:])) for r in readings]
        return np.concatenate(parts, axis=-1)

    values = np.concatenate([reading.values for reading in readings], axis=-1)
    support = each(lambda reading: observed if reading.support is None else reading.support, 2)
    certain = each(lambda reading: reading.certain)
    usable = np.isfinite(values).all(0) & (support.min(0) >= metric.setting.fewest)
    real, other = values[:2]
    values = np.where(usable, values, 0)
    n_real, n_other = comparison.groups
    groups = n_real + n_other
    without_real, without_other, pooled = np.split(values[2:], [n_real, groups])

    jackknife = without_real.var(0) * (n_real - 1) / comparison.real.covered
    jackknife += without_other.var(0) * (n_other - 1) / comparison.other.covered
    # A side with few events underrates its own noise, so the pooled estimate of it is a floor.
    within = n_real * pooled[:n_real].var(0) + n_other * pooled[n_real:].var(0)
    shares = comparison.real.covered / n_real + comparison.other.covered / n_other
    grain = each(lambda reading: reading.grain) / np.maximum(support, 1)
    error = np.sqrt(np.maximum(jackknife, within * (groups - 1) * shares) + (grain**2).sum(0))

    influence = pooled - pooled.mean(0)
    norm = np.sqrt((influence**2).sum(0) * n_real * n_other / (groups * (groups - 1)))
    varies = norm > 1e-11 * np.abs(pooled).max(0)
    influence = (influence[:, varies] / norm[varies]).astype(np.float32)
    statistic = np.zeros(usable.shape)
    statistic[varies] = np.abs(influence[n_real:].sum(0))
    statistic[certain] = np.inf

    relative = each(lambda reading: reading.tolerance == "relative")
    unit = np.where(relative, np.maximum(np.abs(real), grain[0]), each(lambda reading: reading.sd))
    # Nothing on either side has no relative size.
    decides = usable & each(lambda reading: reading.decides) & ~(relative & (real == 0) & (other == 0))
    tolerance = each(lambda reading: getattr(metric.setting.spec.tolerances, reading.tolerance))
    preference = np.ones(usable.shape)
    preference[:, 0] = _GENERAL_FIRST
    preference[:, 1:] = each(_covers_all_steps)[:, 1:] * (_GENERAL_FIRST - 1) / 2 + 1
    size = np.abs(other - real) / unit
    tested = Tested(
        real, other, support, usable | certain, decides, tolerance, size, error / unit, statistic, preference
    )
    return tested, influence


def _covers_all_steps(reading: Reading) -> np.ndarray | bool:
    return True if reading.spans is None else (reading.spans == reading.spans[0]).all(1)
