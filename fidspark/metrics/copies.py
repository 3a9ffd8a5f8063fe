"""Patients that are real ones over again, exactly or nearly, beyond how often real patients resemble each other.

Copies tie the two datasets together, so their groups cannot be reshuffled. Instead each share is set against the same
share among the real patients, each of whom is compared with all the others, by Fisher's exact test.
"""

from collections.abc import Hashable, Iterable, Mapping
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
_SHARE_OF_ALPHA = 0.1  # the other checks have the 5% between them; this one adds a tenth to it
LONG, SHORT, PLACED = range(3)  # kinds of print: a placed one is a short one with its first step and levels


class Excess(NamedTuple):
    among: str
    claim: str
    decides: bool
    real_hits: int
    real: int
    hits: int
    patients: int
    weight: float = 1  # `patients` as a share of the dataset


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
        """For a bucket, [kind of print, 3]: the patients with no real twin, with one, and with more."""
        if topic == NEAR:
            return self.probes.nearness(shares[REAL])
        joined = {name: [np.concatenate(part) for part in zip(*own, strict=True)] for name, own in shares.items()}
        known = [np.unique(prints, return_counts=True) for prints in joined[REAL]]
        return {
            name: np.array([_count_twins(prints, *real, name == REAL) for prints, real in zip(own, known, strict=True)])
            for name, own in joined.items()
        }

    def conclude(self, gathered: Mapping[Any, dict[str, np.ndarray]]) -> Rows:
        twins = {name: np.sum([gathered[b][name] for b in range(self.buckets)], 0) for name in self.setting.patients}
        real, real_near = twins.pop(REAL), gathered[NEAR][REAL]
        for name, own in twins.items():
            excesses, near = _equal_trajectories(real, own), gathered[NEAR][name]
            for share in _NEARNESS if len(near) and len(real_near) else ():
                claim = "lie far nearer to one real patient than to any other"
                real_hits, hits = (int(np.sum(ratios < share)) for ratios in (real_near, near))
                excesses.append(Excess("patients", claim, False, real_hits, len(real_near), hits, len(near)))
            for row in self._findings(excesses):
                yield "findings", {"dataset": [name], **row}

    def _findings(self, excesses: list[Excess]) -> Iterable[Columns]:
        """The row to show if nothing is significant, and the likeliest alarm."""
        tolerance = self.setting.spec.tolerances.copies
        rows = [_judge(excess, tolerance, len(excesses)) for excess in excesses]
        yield next(row for row, excess in zip(rows, excesses, strict=True) if excess.decides) | {"alarm": False}
        if alarms := [row for row in rows if row["effect"] > tolerance]:
            yield min(alarms, key=lambda row: row["p_adjusted"]) | {"alarm": True}


def _with_place(prints: np.ndarray, patients: Patients) -> np.ndarray:
    """A single value is shared by many people. With its step and the covariates, it can be one person's."""
    batch = patients.batch
    first = np.where(np.diff(batch.offsets) > 0, np.append(batch.steps, 0)[batch.offsets[:-1]], 0)
    placed = pd.util.hash_array(prints ^ first.astype(np.uint64))
    for names, codes in batch.covariates.values():
        placed = pd.util.hash_array(placed ^ pd.util.hash_array(np.array(names, object))[codes])
    return placed


def _count_twins(prints: np.ndarray, known: np.ndarray, repeats: np.ndarray, is_real: bool) -> np.ndarray:
    prints = np.sort(prints)  # a search is several times faster in order
    at = np.searchsorted(known, prints)
    twins = np.where(np.append(known, np.uint64(0))[at] == prints, np.append(repeats, 0)[at], 0) - is_real
    return np.bincount(twins.clip(max=2), minlength=3)


def _equal_trajectories(real: np.ndarray, own: np.ndarray) -> list[Excess]:
    """Short trajectories count only where they are rare, or a generator that favours common ones would seem to copy."""
    real_total, total = (int(twins[[LONG, SHORT]].sum()) for twins in (real, own))
    mostly_long = real[LONG].sum() >= real_total / 2
    claim = "have a long trajectory that equals a real patient's"
    excesses = [Excess("patients", claim, mostly_long, real[LONG, 1:].sum(), real_total, own[LONG, 1:].sum(), total)]
    for kind, what in {SHORT: "trajectory", PLACED: "trajectory and covariates"}.items():
        real_rare, rare = (max(int(twins[kind, :2].sum()), 1) for twins in (real, own))
        among, claim = "patients with rare, short records", f"have the {what} of exactly one real patient"
        decides = kind == PLACED and not mostly_long
        excesses.append(Excess(among, claim, decides, real[kind, 1], real_rare, own[kind, 1], rare, rare / total))
    return excesses


def _judge(excess: Excess, tolerance: float, tests: int) -> dict[str, Any]:
    from scipy.stats import hypergeom  # slow to import, and only the driver needs it

    among, claim, _, real_hits, real, hits, patients, weight = excess
    # Real patients resemble each other in pairs, so their count carries half the information.
    pairs, half = (real_hits + 1) // 2, (real + 1) // 2
    p = hypergeom.sf(hits - 1, half + patients, pairs + hits, patients) if hits else 1.0
    real_share, share = real_hits / real, hits / patients
    error = np.sqrt(2 * (real_hits + 0.5) * (1 - real_share) / real**2 + (hits + 2.5) * (1 - share) / patients**2)
    gap, error = (share - real_share) * weight, error * weight
    return {
        "check": Copies.name,
        **dict.fromkeys(["variable", "covariate", "level"], ALL),
        "effect": max(gap, 0),
        "tolerance": tolerance,
        "p_adjusted": min(1, p * tests / _SHARE_OF_ALPHA),
        "effect_low": max(gap - 3 * error, 0),
        "effect_high": max(gap, 0) + 1.7 * error,
        "summary": f"{percent(share)} of {among} {claim}, against {percent(real_share)} among the real patients",
        "claim": f"more patients than chance explains {claim}",
        "measure": "share of copies",
        "real_value": real_share,
        "dataset_value": share,
        "n_real": real,
        "n_dataset": patients,
        "z": gap / max(error, 1e-12),
        "decided": True,
    }
