import itertools
from pathlib import Path

import pytest

import fidspark
from fidspark.stages.fit import Split
from fidspark.workers import read_then_write


def trace(work):
    events = []

    def arriving():
        for number in (1, 2, 3):
            events.append(f"read {number}")
            yield number

    for made in read_then_write(lambda batches: work(batches, events), arriving()):
        events.append(f"write {made}")
    return ", ".join(events)


def test_nothing_is_written_while_input_is_unread():
    assert trace(lambda batches, _: (10 * n for n in batches)) == "read 1, read 2, read 3, write 10, write 20, write 30"


def test_input_that_the_work_leaves_is_read_before_writing():
    assert trace(lambda batches, _: itertools.islice(batches, 1)) == "read 1, read 2, read 3, write 1"


def test_results_are_not_held_once_the_input_has_arrived():
    def work(batches, events):
        for number in list(batches)[:2]:
            events.append(f"make {number}")
            yield number

    assert trace(work) == "read 1, read 2, read 3, make 1, write 1, make 2, write 2"


def test_every_pass_goes_through_it():
    sources = Path(fidspark.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if ".mapIn" in path.read_text(encoding="utf-8")] == ["workers.py"]


@pytest.mark.parametrize(
    ("patients", "steps", "variables", "rows", "shards"),
    [
        (100, 1_000, 7, 1_000, 1),
        (1e6, 1e7, 7, 10**7, 8),  # 50 batches of 200,000 steps, eight to a shard
        (1e7, 1e7, 25, 10**7, 64),  # 125 shards' worth of trajectories, but only 50 batches
        (1e6, 1e7, 7, 10**8, 32),  # 25 shards' worth of rows
    ],
)
def test_a_shard_is_small_enough_to_hold_its_results(patients, steps, variables, rows, shards):
    assert 2 ** Split.of(patients, steps, variables, rows).shard_bits == shards
