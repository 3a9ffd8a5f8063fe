"""Time the kernels beside their peers on one core, and check that the results agree.

    python scripts/bench_kernels.py [--repeats N] [--only dtw entropy trend alone]

Needs dtaidistance, aeon and antropy. Times are process CPU time, the best of N calls after one that compiles. A peer
does a stated share of the work and its time is scaled up. Exits 1 if a target is missed.
"""

import os

# Before the imports, which read these.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", NUMBA_NUM_THREADS="1")

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from fidspark.kernels import dtw, entropy, kmeans, trend
from fidspark.kernels.lanes import LANES
from fidspark.kernels.ragged import Ragged, offsets_of

PEER_SHARE = 8  # peers take the first eighth of the trajectories


class Race(NamedTuple):
    name: str
    target: int
    ours: Callable[[], np.ndarray]
    peers: dict[str, Callable[[], np.ndarray]]


def walks(count: int, shortest: int, longest: int, variables: int = 1, seed: int = 0) -> Ragged:
    """Noisy random walks: unlike white noise, they have clusters to find and entropies that are defined."""
    random = np.random.default_rng(seed)
    lengths = random.integers(shortest, longest + 1, count)
    shape = (count, longest) if variables == 1 else (count, longest, variables)
    values = random.normal(size=shape).cumsum(axis=1) + random.normal(size=shape)
    return Ragged(values[np.arange(longest) < lengths[:, None]], offsets_of(lengths))


def as_arrays(x: Ragged, count: int) -> Any:
    """The first trajectories as the peers like them best: one array if they can be, or else a list."""
    arrays = [x.at(index) for index in range(count)]
    return np.stack(arrays) if len(set(x.lengths)) == 1 else arrays


def dtw_race(name: str, target: int, count: int, shortest: int, longest: int, variables: int = 1) -> Race:
    import dtaidistance.dtw
    import dtaidistance.dtw_ndim
    from aeon.distances import dtw_pairwise_distance

    left, right = (walks(count, shortest, longest, variables, seed) for seed in (1, 2))
    rows = count // PEER_SHARE
    both = as_arrays(Ragged.join([left.take(np.arange(rows)), right]), rows + count)
    library = dtaidistance.dtw if variables == 1 else dtaidistance.dtw_ndim
    channels: Any = [np.ascontiguousarray(values.reshape(len(values), -1).T) for values in both]
    channels = np.stack(channels) if shortest == longest else channels

    def with_dtaidistance() -> np.ndarray:
        block = ((0, rows), (rows, rows + count))
        return np.reshape(library.distance_matrix_fast(both, block=block, compact=True, parallel=False), (rows, count))

    def with_aeon() -> np.ndarray:
        return np.sqrt(dtw_pairwise_distance(channels[:rows], channels[rows:]))

    peers = {"dtaidistance": with_dtaidistance, "aeon": with_aeon}
    return Race(f"DTW {count} x {count}, {name}", target, partial(dtw.matrix, left, right), peers)


def dtw_races() -> Iterator[Race]:
    yield dtw_race("10 steps", 12, 1000, 10, 10)
    yield dtw_race("48 steps", 12, 400, 48, 48)
    yield dtw_race("200 steps", 12, 160, 200, 200)
    yield dtw_race("1-10 steps", 8, 1000, 1, 10)
    yield dtw_race("5-100 steps", 8, 400, 5, 100)
    yield dtw_race("10 steps, 7 variables", 5, 1000, 10, 10, 7)
    yield dtw_race("48 steps, 7 variables", 5, 256, 48, 48, 7)


def entropy_race(count: int, steps: int) -> Race:
    import antropy

    x = walks(count, steps, steps)
    rows = as_arrays(x, count // PEER_SHARE)

    def with_antropy() -> np.ndarray:
        tolerances = (0.3 * rows.std(axis=1)).tolist()  # in one call: a `std` for each row would dominate
        found = np.array([antropy.sample_entropy(row, 2, r) for row, r in zip(rows, tolerances, strict=True)])
        return np.where(np.isfinite(found), found, np.nan)

    def ours() -> np.ndarray:
        return entropy.sample_entropy(*entropy.match_counts(x, 2, 0.3))

    return Race(f"Entropy of {count}, {steps} steps", 6, ours, {"antropy": with_antropy})


def trend_race(count: int, steps: int) -> Race:
    x, at = walks(count, steps, steps), np.tile(np.arange(steps), count)
    rows, centred = as_arrays(x, count // PEER_SHARE), np.arange(steps) - (steps - 1) / 2
    peers = {"polyfit": lambda: np.array([np.polyfit(centred, row, 2)[1] for row in rows])}
    return Race(f"Trends of {count}, {steps} steps", 50, lambda: trend.quadratic(at, x)[0], peers)


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    result, times = work(), []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times), result


def run(race: Race, repeats: int) -> bool:
    ours, found = timed(race.ours, repeats)
    theirs = {}
    for peer, work in race.peers.items():
        seconds, expected = timed(work, repeats)
        np.testing.assert_allclose(found[: len(expected)], expected, rtol=1e-9, atol=1e-12, err_msg=peer)
        theirs[peer] = seconds * len(found) / len(expected)
    ratio = min(theirs.values()) / ours
    peers = ", ".join(f"{peer} {seconds * 1e3:.0f}" for peer, seconds in theirs.items())
    verdict = "met" if ratio >= race.target else "MISSED"
    print(f"{race.name:42} {ours * 1e3:8.1f}  {peers:32} {ratio:5.1f}x {race.target:5}x  {verdict}", flush=True)
    return ratio >= race.target


def unopposed() -> Iterator[tuple[str, Callable[[], Any]]]:
    """The other shapes that an audit leans on."""
    block, many, centres = walks(2000, 10, 10), walks(50_000, 1, 48), walks(8, 24, 24)
    yield "DTW 2000 x 2000, 10 steps", partial(dtw.matrix, block, block)
    yield "DTW within 2000, 10 steps", partial(dtw.within, block)
    yield "  and one of 10000 steps", partial(dtw.within, Ragged.join([block, walks(1, 10_000, 10_000)]))
    yield "DTW of 50000 pairs, 1-48 steps", partial(dtw.paired, many, many, np.arange(50_000), np.arange(50_000)[::-1])
    yield "Assign 50000 to 8 centres, 1-48 steps", partial(kmeans.assign, many, centres)
    for steps in (10, 48):
        yield f"k-means of 1000, k = 8, {steps} steps", partial(kmeans.fit, walks(1000, steps, steps), 8, 0)


def main() -> int:
    groups = {
        "dtw": dtw_races(),
        "entropy": (entropy_race(*size) for size in [(100_000, 10), (40_000, 48), (400, 1000)]),
        "trend": (trend_race(*size) for size in [(20_000, 10), (20_000, 48)]),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=[*groups, "alone"], default=[*groups, "alone"])
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", message=".*unsafe cast")  # from aeon

    print(f"{LANES} lanes")
    print(f"{'':42} {'ours, ms':>8}  {f'peers, ms (1/{PEER_SHARE} timed, scaled)':32} {'ratio':>6} {'target':>6}")
    met = [run(race, arguments.repeats) for name in groups if name in arguments.only for race in groups[name]]
    if "alone" in arguments.only:
        for name, work in unopposed():
            print(f"{name:42} {timed(work, arguments.repeats)[0] * 1e3:8.1f}", flush=True)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
