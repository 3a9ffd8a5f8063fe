"""What an audit produces, before it is drawn or stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fidspark.remote_table import RemoteTable
from fidspark.tables import Tables


@dataclass(frozen=True)
class Outcome:
    tables: Tables
    patients: RemoteTable
    # Plain JSON values, which go into the manifest:
    #   config    the resolved spec
    #   inputs    {dataset: what was read}
    #   time      {"step": "1mo", "origin": "calendar", "axis": "months since first event", "per": "month"}
    #   notes     sentences for the reader about what was assumed; they hold no patient's value
    #   verdicts  {dataset: verdict}
    #   timings   {stage: seconds}
    about: dict[str, Any]
    free: Callable[[], None]  # drops what Spark has cached for `patients`
