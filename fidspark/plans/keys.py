"""Patients' keys, and the one shuffle that brings each one's rows together."""

from itertools import count

from pyspark.sql import Column, DataFrame
from pyspark.sql.functions import expr

from fidspark.batch.rows import KEY_BITS
from fidspark.inputs.dataset import Dataset
from fidspark.stages.fit import Split


def keyed(dataset: Dataset, seed: int) -> DataFrame:
    """The real data has a salt of its own, so a synthetic patient who reuses a real id lands in an unrelated group."""
    hashed = f"xxhash64(CAST(patient AS STRING), {seed}, {int(dataset.role == 'real')})"
    return dataset.events.selectExpr("*", f"shiftrightunsigned({hashed}, {64 - KEY_BITS}) AS key")


def in_shards(events: DataFrame, split: Split) -> DataFrame:
    """A partition for each shard, in order of batch. Arrays that fit the cache sort faster than Spark's rows do."""
    shard, batch = (f"CAST(shiftright(key, {KEY_BITS - bits}) AS INT)" for bits in (split.shard_bits, split.batch_bits))
    shards = events.repartition(2**split.shard_bits, evenly(shard, 2**split.shard_bits))
    return shards.sortWithinPartitions(expr(batch)) if split.batch_bits > split.shard_bits else shards


def evenly(number: str, partitions: int) -> Column:
    """A column whose hash puts `number` in partition `number % partitions`.

    Hashing a few numbers as they are leaves a third of the partitions empty and overloads others. Should Spark ever
    change its hash, only the balance would suffer.
    """
    labels: dict[int, int] = {}
    for label in count():
        labels.setdefault(_murmur3(label) % partitions, label)
        if len(labels) == partitions:
            break
    return expr(
        f"array({', '.join(str(labels[partition]) for partition in range(partitions))})[{number} % {partitions}]"
    )


def _murmur3(number: int) -> int:
    """Spark's hash of an INT."""

    def mix(value: int, rotation: int, factor: int) -> int:
        return ((value << rotation | value >> 32 - rotation) & 0xFFFFFFFF) * factor & 0xFFFFFFFF

    state = (mix(42 ^ mix(number * 0xCC9E2D51 & 0xFFFFFFFF, 15, 0x1B873593), 13, 5) + 0xE6546B64) & 0xFFFFFFFF ^ 4
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor & 0xFFFFFFFF
    return state - (state >> 31 << 32)
