"""k-means under DTW, with barycentres for means, as Budu et al. 2024 use to group trajectories."""

from typing import NamedTuple

import numpy as np

from fidspark.kernels import barycentre, dtw
from fidspark.kernels.ragged import Ragged, gather, offsets_of

LONGEST_CENTRE = 64
# Averaging holds a whole cost table for each member, so longer ones are shortened while the centres are sought.
_LONGEST_MEMBER = 4 * LONGEST_CENTRE
_MOST_ROUNDS = 30
_SMALLEST_GAIN = 1e-3  # of the inertia, in one round


class Clustering(NamedTuple):
    centres: Ragged
    labels: np.ndarray  # each trajectory's nearest centre; -1 for an empty trajectory
    inertia: float  # mean squared distance to the nearest centre, as in tslearn; NaN with nothing to cluster


def fit(x: Ragged, k: int, seed: int, window: int | None = None, absolute: bool = False) -> Clustering:
    """Up to `k` clusters, none empty: there are fewer when DTW cannot tell `k` trajectories apart.

    Centres have the trajectories' median length, up to LONGEST_CENTRE points.
    """
    if k < 1:
        raise ValueError("k-means needs k of at least 1")
    labels = np.full(x.size, -1, np.int64)
    present = np.flatnonzero(x.lengths)
    if not len(present):
        return Clustering(x.take(present), labels, float("nan"))

    whole = x.take(present)
    members = resample(whole, _LONGEST_MEMBER)
    length = min(int(np.ceil(np.median(whole.lengths))), LONGEST_CENTRE)
    centres = _starts(members, k, length, np.random.default_rng(seed % 2**64), window, absolute)
    best = _converge(members, centres, window, absolute)
    if members is not whole:
        best = _nearest(whole, best.centres, window, absolute)[0]
    used, labels[present] = np.unique(best.labels, return_inverse=True)
    return Clustering(best.centres.take(used), labels, best.inertia)


def assign(x: Ragged, centres: Ragged, window: int | None = None, absolute: bool = False) -> np.ndarray:
    """Each trajectory's nearest centre, the first of any that tie; -1 for an empty trajectory."""
    if not centres.size:
        return np.full(x.size, -1, np.int64)
    return np.where(x.lengths > 0, dtw.matrix(centres, x, window, absolute).argmin(axis=0), -1)


def silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette (Rousseeuw 1987), leaving out label -1. NaN with one cluster, or only clusters of one."""
    if (labels < 0).any():
        kept = np.flatnonzero(labels >= 0)
        distances, labels = distances[np.ix_(kept, kept)], labels[kept]
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(labels):
        return float("nan")
    everyone = np.arange(len(labels))
    # Not a matrix product: BLAS would start threads, and its rounding depends on how many.
    sums = np.stack([distances[labels == cluster].sum(axis=0) for cluster in range(len(sizes))])
    inside = sums[labels, everyone] / np.maximum(sizes[labels] - 1, 1)
    sums[labels, everyone] = np.inf
    outside = (sums / sizes[:, None]).min(axis=0)
    scale = np.maximum(inside, outside)
    scored = (sizes[labels] > 1) & (scale > 0)  # the rest count as 0
    return float(((outside - inside)[scored] / scale[scored]).sum() / len(labels))


def resample(x: Ragged, longest: int) -> Ragged:
    """Shorten trajectories of more than `longest` points to that many, each the mean of one segment."""
    if longest < 1:
        raise ValueError("a trajectory cannot be shortened to less than one point")
    return x if x.lengths.max(initial=0) <= longest else _resized(x, np.minimum(x.lengths, longest))


def _resized(x: Ragged, lengths: np.ndarray) -> Ragged:
    """Averages near-equal segments to shorten, and repeats points to lengthen."""
    offsets = offsets_of(lengths)
    owner = np.repeat(np.arange(x.size), lengths)
    starts = x.offsets[owner] + (np.arange(offsets[-1]) - offsets[owner]) * x.lengths[owner] // lengths[owner]
    counts = np.maximum(np.diff(starts, append=x.offsets[-1]), 1)
    sums = np.add.reduceat(x.values[: x.offsets[-1]], starts, axis=0)
    return Ragged(sums / (counts if sums.ndim == 1 else counts[:, None]), offsets)


def _as_centres(x: Ragged, chosen: np.ndarray, length: int) -> Ragged:
    return _resized(x.take(chosen), np.full(len(chosen), length))


def _starts(x: Ragged, k: int, length: int, random: np.random.Generator, window: int | None, absolute: bool) -> Ragged:
    """Greedy k-means++: draw a few candidates by their squared distance from the starts so far, and keep the best."""
    chosen = [int(random.integers(x.size))]
    nearest = dtw.matrix(x.take(np.array(chosen)), x, window, absolute)[0] ** 2
    while len(chosen) < k and nearest.any():
        candidates = random.choice(x.size, 2 + int(np.log(k)), p=nearest / nearest.sum())
        outcomes = np.minimum(nearest, dtw.matrix(x.take(candidates), x, window, absolute) ** 2)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(int(candidates[best]))
        nearest = outcomes[best]
    return _as_centres(x, np.array(chosen), length)


def _nearest(x: Ragged, centres: Ragged, window: int | None, absolute: bool) -> tuple[Clustering, np.ndarray]:
    distances = dtw.matrix(centres, x, window, absolute)
    nearest = distances.min(axis=0)
    return Clustering(centres, distances.argmin(axis=0), float(np.mean(nearest**2))), nearest


def _converge(x: Ragged, centres: Ragged, window: int | None, absolute: bool) -> Clustering:
    """Alternates one round of averaging with assignment; converging each barycentre first would be wasted work."""
    best, nearest = _nearest(x, centres, window, absolute)
    for _ in range(_MOST_ROUNDS):
        centres = barycentre.refine(x, best.labels, best.centres, window, absolute)
        empty = np.flatnonzero(np.bincount(best.labels, minlength=centres.size) == 0)
        if len(empty):  # start again from the trajectories that are served worst
            farthest = np.argsort(-nearest, kind="stable")[: len(empty)]
            centres.values[gather(centres.offsets, empty)[0]] = _as_centres(x, farthest, len(centres.at(0))).values
        latest, nearest = _nearest(x, centres, window, absolute)
        if not latest.inertia < best.inertia * (1 - _SMALLEST_GAIN):
            return latest if latest.inertia < best.inertia else best  # a mean can raise the absolute cost
        best = latest
    return best
