"""Count every dataset's rows, patients and problems in one pass."""

from collections import Counter
from dataclasses import dataclass, field

from pyspark.sql import DataFrame

from fidspark.errors import InputError
from fidspark.events import EVENT
from fidspark.inputs import sql
from fidspark.inputs.frame import Part
from fidspark.inputs.where import FILTERED

BUCKETS = 512


@dataclass
class Profile:
    rows: Counter[int] = field(default_factory=Counter)  # that are kept, by part
    left_out: Counter[tuple[int, int]] = field(default_factory=Counter)  # by part and problem
    noted: Counter[tuple[int, int]] = field(default_factory=Counter)
    lowest: dict[int, float] = field(default_factory=dict)  # each bucket's lowest hash of an id, from 0 to 1
    last_event: float | None = None

    @property
    def patients(self) -> int:
        """From how low the lowest hashes are: within about 5%, and several times quicker than Spark's own estimate."""
        searched = sum(self.lowest.values()) + BUCKETS - len(self.lowest)
        return min(self.rows.total(), round(BUCKETS * len(self.lowest) / searched))


def take_profiles(datasets: list[list[Part]], needs_last_event: bool) -> list[Profile]:
    frames = [
        _marks(part, f"{i} AS dataset", f"{j} AS part", needs_last_event=needs_last_event)
        for i, parts in enumerate(datasets)
        for j, part in enumerate(parts)
    ]
    facts = {"rows": "count(*)", "lowest": "min(hash)", "last": "max(time)"}
    profiles = [Profile() for _ in datasets]
    for row in sql.aggregate(sql.stack(frames), ["dataset", "part", "problem", "bucket"], facts):
        profile = profiles[row.dataset]
        if row.bucket < 0:
            profile.left_out[row.part, row.problem] += row.rows
            continue
        profile.rows[row.part] += row.rows
        if row.problem >= 0:
            profile.noted[row.part, row.problem] += row.rows
        profile.lowest[row.bucket] = min(profile.lowest.get(row.bucket, 1), row.lowest / 2**64 + 0.5)
        if row.last is not None and (profile.last_event is None or row.last > profile.last_event):
            profile.last_event = row.last
    return profiles


def _marks(part: Part, *labels: str, needs_last_event: bool) -> DataFrame:
    is_timed = needs_last_event and part.role == EVENT and "time" in part.rows.columns
    time = "nanvl(time, NULL)" if is_timed else sql.NULL_NUMBER
    rows = part.rows.selectExpr("kept", "problem", f"{time} AS time", "xxhash64(CAST(patient AS STRING)) AS hash")
    bucket = f"IF(kept, CAST(hash & {BUCKETS - 1} AS INT), -1) AS bucket"
    return rows.selectExpr(*labels, "coalesce(problem, -1) AS problem", bucket, "hash", "time")


def set_aside(parts: list[Part], profile: Profile) -> list[tuple[str, str, int]]:
    """The counts by column and problem. A table that is empty, or mostly unusable, is an error."""
    for index, part in enumerate(parts):
        _check_usable(part, index, profile, sum(profile.rows[i] for i, own in enumerate(parts) if own.role == EVENT))
    counts: Counter[tuple[str, str]] = Counter()
    for (index, problem), rows in (profile.left_out + profile.noted).items():
        counts[parts[index].problems[problem]] += rows
    return [(*key, rows) for key, rows in sorted(counts.items())]


def _check_usable(part: Part, index: int, profile: Profile, events: int) -> None:
    label = part.table.label
    problems = {pair: profile.left_out[index, i] for i, pair in enumerate(part.problems)}
    faults = Counter({pair: rows for pair, rows in problems.items() if "`where`" not in pair[1]})
    if faults.total() > profile.rows[index]:
        column, problem = faults.most_common(1)[0][0]
        raise InputError(
            f"Most rows of {label} cannot be used: {problem}" + ("." if column == "(row)" else f" (`{column}`)."),
            "Check the columns that the config names, and the source's `delimiter` and `time_format`.",
        )
    if part.role == EVENT and not events:
        if any(problems.values()):
            raise InputError(f"Every row of {label} is {FILTERED.removeprefix('row ')}.", "Check the condition.")
        raise InputError(f"{label} has no rows.", "Check the path, and that the export finished.")
