"""The run folder: where a run is written, how it becomes finished, and how it is read back."""

from fidspark.store.claim import Claim, claim
from fidspark.store.folder import Folder
from fidspark.store.locate import expand_placeholders, locate
from fidspark.store.runs import StoredRun, open_previous, open_run, stage_patients, stage_tables

__all__ = [
    "Claim",
    "Folder",
    "StoredRun",
    "claim",
    "expand_placeholders",
    "locate",
    "open_previous",
    "open_run",
    "stage_patients",
    "stage_tables",
]
