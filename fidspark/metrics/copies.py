"""Patients that are real ones over again, exactly or nearly, beyond how often real patients resemble each other.

Copies tie the two datasets together, so their groups cannot be reshuffled. Instead each share is set against the same
share among the real patients, each of whom is compared with all the others, by Fisher's exact test.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fidspark.kernels.identity import count_changes, fingerprints
from fidspark.metrics.base import Columns, Pairing, Rows
from fidspark.metrics.neighbours import Probes
from fidspark.metrics.trajectories import Patients
from fidspark.phrases import percent
from fidspark.tables import ALL, REAL

NEAR = "near"
_PATIENTS_PER_BUCKET = 1_000_000
_TELLING = 6  # changing values, from which a trajectory hardly ever coincides with another by chance
_NEARNESS = (0.25, 0.5)  # the nearest real patient's distance, as a share of the second nearest's
_CERTAIN = 1e-6  # among alarms this sure the first is shown, as "equal" says more than "near"
_SHARE_OF_ALPHA = 0.1  # the other checks have the 5% between them; this one adds a tenth to it
# A narrow generator meets real patients without copying them. Taking a quarter off the SD of a short integer scale
# doubles the odds, even after the allowance for its own twins.
_LONG_MARGIN, _SHORT_MARGIN = 3, 5
LONG, SHORT, PLACED = range(3)  # kinds of print: a placed one is a short one with its first step and levels


class Excess(NamedTuple):
    among: str
    claim: str
    decides: bool
    by_chance: float  # how many of the `real` would be hits
    real: int
    hits: int
    patients: int
    weight: float = 1  # `patients` as a share of the dataset
    margin: float = 1  # how many times the odds of chance an alarm needs


class Copies(Pairing):
    name = "copies"
    is_check = True

    def fit(self, samples: Mapping[str, Patients]) -> None:
        self.buckets = int(sum(self.setting.patients.values()) // _PATIENTS_PER_BUCKET) + 1
        self.probes = Probes(samples, self.setting)
        self.topics = [*range(self.buckets), NEAR]

    def share(self, patients: Patients) -> Iterable[tuple[Hashable, Any]]:
        batch = patients.batch
        # Single precision, so that a copy still counts after a trip through a text file or a float column.
        single = np.nan_to_num(batch.values.astype(np.float32), copy=False, nan=np.inf) + np.float32(0)
        prints = fingerprints(single.view(np.uint32), batch.steps, batch.offsets)
        changes = np.zeros(batch.size, np.int64)
        for scale in self.setting.scales:
            if scale.kind in ("number", "amount"):
                count_changes(batch.values[scale.row], batch.offsets, changes)
        placed = _with_place(prints, patients)
        for bucket in range(self.buckets):
            own = prints % np.uint64(self.buckets) == bucket
            short = own & (changes < _TELLING)
            yield bucket, (prints[own & ~short], prints[short], placed[short])
        if patients.dataset == REAL:
            yield NEAR, self.probes.two_nearest(patients)

    def gather(self, topic: int | str, shares: Mapping[str, list[Any]]) -> dict[str, np.ndarray]:
        """For a bucket, [kind of print, 2, 3]: patients with no twin, one and more; among the real, and their own."""
        if topic == NEAR:
            return self.probes.nearness(shares[REAL])
        joined = {name: [np.concatenate(part) for part in zip(*own, strict=True)] for name, own in shares.items()}
        distinct = {name: [np.unique(prints, return_counts=True) for prints in own] for name, own in joined.items()}
        return {
            name: np.array(
                [
                    [_count_twins(*own, *real, name == REAL), _count_twins(*own, *own, True)]
                    for own, real in zip(kinds, distinct[REAL], strict=True)
                ]
            )
            for name, kinds in distinct.items()
        }

    def conclude(self, gathered: Mapping[Any, dict[str, np.ndarray]]) -> Rows:
        twins = {name: np.sum([gathered[b][name] for b in range(self.buckets)], 0) for name in self.setting.patients}
        real, real_near = twins.pop(REAL), gathered[NEAR][REAL]
        for name, own in twins.items():
            excesses, near = _equal_trajectories(real, own), gathered[NEAR][name]
            for share in _NEARNESS if len(near) and len(real_near) else ():
                usable, claim = self.probes.usable[name], "lie far nearer to one real patient than to any other"
                among = "patients" if usable > 0.99 else "patients with three values or more"
                real_hits, hits = (int(np.sum(ratios < share)) for ratios in (real_near, near))
                excesses.append(Excess(among, claim, False, real_hits, len(real_near), hits, len(near), usable))
            for row in self._findings(excesses):
                yield "findings", {"dataset": [name], **row}

    def _findings(self, excesses: list[Excess]) -> Iterable[Columns]:
        """The row to show if nothing is significant, and the likeliest alarm."""
        tolerance = self.setting.spec.tolerances.copies
        rows = [_judge(excess, tolerance, len(excesses)) for excess in excesses]
        yield next(row for row, excess in zip(rows, excesses, strict=True) if excess.decides) | {"alarm": False}
        if alarms := [row for row in rows if row["effect"] > tolerance]:
            yield min(alarms, key=lambda row: max(row["p_adjusted"], _CERTAIN)) | {"alarm": True}


def _with_place(prints: np.ndarray, patients: Patients) -> np.ndarray:
    """A single value is shared by many people. With its step and the covariates, it can be one person's."""
    batch = patients.batch
    first = np.where(np.diff(batch.offsets) > 0, np.append(batch.steps, 0)[batch.offsets[:-1]], 0)
    placed = pd.util.hash_array(prints ^ first.astype(np.uint64))
    for names, codes in batch.covariates.values():
        placed = pd.util.hash_array(placed ^ pd.util.hash_array(np.array(names, object))[codes])
    return placed


def _count_twins(
    prints: np.ndarray, patients: np.ndarray, known: np.ndarray, repeats: np.ndarray, includes_self: bool
) -> np.ndarray:
    at = np.searchsorted(known, prints)
    twins = np.where(np.append(known, np.uint64(0))[at] == prints, np.append(repeats, 0)[at], 0) - includes_self
    return np.bincount(twins.clip(max=2), patients, minlength=3).astype(np.int64)


def _equal_trajectories(real: np.ndarray, other: np.ndarray) -> list[Excess]:
    """Short trajectories count only where they are rare, as a common one identifies nobody."""
    real, other, own = real[:, 0], other[:, 0], other[:, 1]
    real_total, total = (int(twins[[LONG, SHORT]].sum()) for twins in (real, other))
    mostly_long = real[LONG].sum() >= real_total / 2

    def excess(
        among: str, claim: str, decides: bool, margin: int, count: Callable[[np.ndarray], tuple[int, int]]
    ) -> Excess:
        (real_hits, real_size), (hits, size), (own_hits, own_size) = map(count, (real, other, own))
        # A narrow generator meets real patients more often, and its own more often still (Cauchy-Schwarz).
        odds = np.sqrt(_odds(real_hits + 0.5, real_size + 0.5) * _odds(own_hits, own_size) * real_total / total)
        by_chance, size = max(real_hits, real_size * odds / (1 + odds)), max(size, 1)
        return Excess(among, claim, decides, by_chance, max(real_size, 1), hits, size, size / total, margin)

    def long(twins: np.ndarray) -> tuple[int, int]:
        return twins[LONG, 1:].sum(), twins[[LONG, SHORT]].sum()

    def rare(kind: int, twins: np.ndarray) -> tuple[int, int]:
        return twins[kind, 1], twins[kind, :2].sum()

    among, claim = "patients with rare, short records", "have the {} of exactly one real patient"
    return [
        excess("patients", "have a long trajectory that equals a real patient's", mostly_long, _LONG_MARGIN, long),
        excess(among, claim.format("trajectory"), False, _SHORT_MARGIN, partial(rare, SHORT)),
        excess(among, claim.format("whole record"), not mostly_long, _SHORT_MARGIN, partial(rare, PLACED)),
    ]


def _odds(hits: float, size: float) -> float:
    return hits / (size - hits + 0.5)


def _judge(excess: Excess, tolerance: float, tests: int) -> dict[str, Any]:
    from scipy.stats import hypergeom  # slow to import, and only the driver needs it

    among, claim, _, by_chance, real, hits, patients, weight, margin = excess
    margin = 1 if hits >= 0.99 * patients else margin  # even a narrow generator makes something new
    innocent = margin * by_chance / (real + (margin - 1) * by_chance)  # the most that needs no copying
    # Real patients resemble each other in pairs, so their count carries half the information.
    pairs, half = int(np.ceil(innocent * real / 2 - 1e-9)), (real + 1) // 2
    p = hypergeom.sf(hits - 1, half + patients, pairs + hits, patients) if hits else 1.0
    real_share, share = by_chance / real, hits / patients
    # The added counts put the bound near the rule of three when nothing was found.
    variance = 2 * (by_chance + 0.5) * (real - by_chance + 0.5) / real**3
    variance += (hits + 2.5) * (patients - hits + 0.5) / patients**3
    # A copy shows only in a patient who would not have been a hit anyway.
    per_hit = weight / max(1 - real_share, 1 / real)
    gap, error = (share - real_share) * per_hit, np.sqrt(variance) * per_hit
    return {
        "check": Copies.name,
        **dict.fromkeys(["variable", "covariate", "level"], ALL),
        "effect": max(gap, 0),
        "tolerance": tolerance,
        "p_adjusted": min(1, p * tests / _SHARE_OF_ALPHA),
        "effect_low": max(gap - 3 * error, 0),
        "effect_high": max(gap, 0) + 1.7 * error,
        "summary": f"{percent(share)} of {among} {claim}, against {percent(real_share)} by chance",
        "claim": f"more patients than chance explains {claim}",
        "measure": "share of copies",
        "real_value": real_share,
        "dataset_value": share,
        "n_real": real,
        "n_dataset": patients,
        "z": (share - innocent) / np.sqrt(variance),
        "decided": True,
    }
