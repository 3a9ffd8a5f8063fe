"""Generated datasets and their configs, made once and kept outside the project."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from fidspark.demo import SPEC, simulate

FILES = 8
PART_ROWS = 1_000_000

Config = dict[str, Any]


@dataclass(frozen=True)
class Store:
    folder: Path

    def cached(self, name: str, write: Callable[[Path], None]) -> Path:
        """The folder that `write` fills. It gets its name only when complete, so an interrupted one is made again."""
        done = self.folder / "data" / name
        if not done.exists():
            partial = _emptied(done.with_name(f"{name}.partial"))
            partial.mkdir()
            write(partial)
            partial.rename(done)
        return done

    def parquet(self, name: str, parts: Iterable[pd.DataFrame]) -> str:
        return str(self.cached(name, lambda folder: write_shuffled(parts, folder)))

    def clinics(self, patients: int, visits: int | None = 10) -> Callable[[int], str]:
        """From a seed to the path of a simulated clinic of that size."""
        name = f"clinic-{patients}x{visits or 'ragged'}"
        return lambda seed: self.parquet(f"{name}-{seed}", clinic_parts(patients, seed, visits))

    def config(self, name: str, config: Config) -> Path:
        path = _emptied(self.folder / "runs" / f"{name}.yaml")
        path.write_text(yaml.safe_dump(json.loads(json.dumps(config)), sort_keys=False))  # JSON undoes YAML aliases
        return path

    def out(self, name: str) -> Path:
        """A path for a run's output, with nothing at it."""
        return _emptied(self.folder / "runs" / name)


def two_sides(source: Callable[[int], Any], spec: Config = SPEC, **settings: Any) -> Config:
    """A config whose real and synthetic sources are made from the seeds 0 and 1."""
    return {"real": source(0), "synthetic": {"synthetic": source(1)}, **spec, **settings}


def clinic_parts(patients: int, seed: int, visits: int | None = 10) -> Iterator[pd.DataFrame]:
    count = -(-patients * (visits or 10) // PART_ROWS)
    for index in range(count):
        part = simulate(len(range(index, patients, count)), [seed, index], visits=visits)
        # Interleaved ids, so that a sort gains nothing from the order of the parts.
        yield part.assign(patient=part["patient"] * count + index)


def write_shuffled(parts: Iterable[pd.DataFrame], folder: Path) -> None:
    """Deal each part's rows at random among the files, so that no patient's rows are together or in order."""
    rng = np.random.default_rng(0)
    with ExitStack() as stack:
        writers: list[pq.ParquetWriter] = []
        for part in parts:
            rows = pa.Table.from_pandas(part, preserve_index=False)
            writers = writers or [
                stack.enter_context(pq.ParquetWriter(folder / f"part-{index}.parquet", rows.schema))
                for index in range(FILES)
            ]
            for writer, hand in zip(writers, np.array_split(rng.permutation(len(rows)), FILES), strict=True):
                writer.write_table(rows.take(hand))


def _emptied(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(path, ignore_errors=True)
    return path
