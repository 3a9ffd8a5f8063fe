"""Patients that are real ones over again, exactly or nearly, beyond how often real patients resemble each other.

Copies tie the two datasets together, so their groups cannot be reshuffled. Instead each share is set against the same
share among the real patients, each of whom is compared with all the others, by Fisher's exact test.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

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
ALL_PATIENTS, TELLING, EQUAL, EQUAL_TELLING, EQUAL_UNIQUE = range(5)


class Excess(NamedTuple):
    claim: str
    decides: bool
    real_hits: int
    real: int
    hits: int
    patients: int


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
        for bucket in range(self.buckets):
            own = prints % np.uint64(self.buckets) == bucket
            yield bucket, (prints[own], changes[own] >= _TELLING)
        if patients.dataset == REAL:
            yield NEAR, self.probes.two_nearest(patients)

    def gather(self, topic: int | str, shares: Mapping[str, list[Any]]) -> dict[str, np.ndarray]:
        if topic == NEAR:
            return self.probes.nearness(shares[REAL])
        joined = {name: [np.concatenate(part) for part in zip(*own, strict=True)] for name, own in shares.items()}
        known, repeats = np.unique(joined[REAL][0], return_counts=True)
        known, repeats = np.append(known, np.iinfo(np.uint64).max), np.append(repeats, 0)
        counts = {}
        for name, (prints, telling) in joined.items():
            order = np.argsort(prints)  # a search is several times faster in order
            prints, telling = prints[order], telling[order]
            at = np.searchsorted(known, prints)
            twins = np.where(known[at] == prints, repeats[at], 0) - (name == REAL)
            hits = [telling, twins > 0, telling & (twins > 0), twins == 1]
            counts[name] = np.array([len(prints), *map(np.count_nonzero, hits)])
        return counts

    def conclude(self, gathered: Mapping[Any, dict[str, np.ndarray]]) -> Rows:
        counts = {name: sum(gathered[b][name] for b in range(self.buckets)) for name in self.setting.patients}
        real, real_near = np.asarray(counts.pop(REAL)), gathered[NEAR][REAL]
        mostly_telling = real[TELLING] >= real[ALL_PATIENTS] / 2
        equal = {
            EQUAL_TELLING: ("have a long trajectory that equals a real patient's", mostly_telling),
            EQUAL_UNIQUE: ("have the trajectory of exactly one real patient", not mostly_telling),
            EQUAL: ("have the trajectory of a real patient", False),
        }
        for name, own in counts.items():
            own, near = np.asarray(own), gathered[NEAR][name]
            excesses = [
                Excess(claim, decides, real[term], real[ALL_PATIENTS], own[term], own[ALL_PATIENTS])
                for term, (claim, decides) in equal.items()
            ]
            for share in _NEARNESS if len(near) and len(real_near) else ():
                claim = "lie far nearer to one real patient than to any other"
                real_hits, hits = (int(np.sum(ratios < share)) for ratios in (real_near, near))
                excesses.append(Excess(claim, False, real_hits, len(real_near), hits, len(near)))
            for row in self._findings(excesses):
                yield "findings", {"dataset": [name], **row}

    def _findings(self, excesses: list[Excess]) -> Iterable[Columns]:
        """The row to show if nothing is significant, and the likeliest alarm."""
        tolerance = self.setting.spec.tolerances.copies
        rows = [_judge(excess, tolerance, len(excesses)) for excess in excesses]
        yield next(row for row, excess in zip(rows, excesses, strict=True) if excess.decides) | {"alarm": False}
        if alarms := [row for row in rows if row["effect"] > tolerance]:
            yield min(alarms, key=lambda row: row["p_adjusted"]) | {"alarm": True}


def _judge(excess: Excess, tolerance: float, tests: int) -> dict[str, Any]:
    from scipy.stats import hypergeom  # slow to import, and only the driver needs it

    claim, _, real_hits, real, hits, patients = excess
    # Real patients resemble each other in pairs, so their count carries half the information.
    pairs, half = (real_hits + 1) // 2, (real + 1) // 2
    p = hypergeom.sf(hits - 1, half + patients, pairs + hits, patients) if hits else 1.0
    real_share, share = real_hits / real, hits / patients
    error = np.sqrt(2 * (real_hits + 0.5) * (1 - real_share) / real**2 + (hits + 2.5) * (1 - share) / patients**2)
    gap = share - real_share
    return {
        "check": Copies.name,
        **dict.fromkeys(["variable", "covariate", "level"], ALL),
        "effect": max(gap, 0),
        "tolerance": tolerance,
        "p_adjusted": min(1, p * tests / _SHARE_OF_ALPHA),
        "effect_low": max(gap - 3 * error, 0),
        "effect_high": max(gap, 0) + 1.7 * error,
        "summary": f"{percent(share)} of patients {claim}, against {percent(real_share)} among the real patients",
        "claim": f"more patients than chance explains {claim}",
        "measure": "share of copies",
        "real_value": real_share,
        "dataset_value": share,
        "n_real": real,
        "n_dataset": patients,
        "z": gap / max(error, 1e-12),
        "decided": True,
    }
