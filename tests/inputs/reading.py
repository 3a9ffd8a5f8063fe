"""Open small inputs and bring their event frames back as plain rows."""

import datetime as dt
import math
from dataclasses import dataclass

from fidspark.inputs import Inputs, open_inputs
from fidspark.spec import load_spec

BAD = "unreadable"  # stands for NaN, which equals nothing


@dataclass
class Read:
    inputs: Inputs
    records: dict[str, list[dict]]

    def rows(self, *columns, dataset="real", **equal):
        chosen = [row for row in self.records[dataset] if all(row[key] == value for key, value in equal.items())]
        return in_order(tuple(row.get(column) for column in columns) for row in chosen)

    def by_patient(self, column, dataset="real"):
        return {str(patient): value for patient, value in self.rows("patient", column, dataset=dataset)}

    def set_aside(self, dataset="real"):
        [found] = [each for each in self.inputs.datasets if each.name == dataset]
        return {(column, problem): count for column, problem, count in found.set_aside}


def read(spark, real, **config):
    return read_config(spark, load_spec({"real": real, "patient": "id", "time": "t", **config}))


def read_config(spark, spec):
    with open_inputs(spark, spec) as inputs:
        records = {each.name: [_plain(row) for row in each.events.collect()] for each in inputs.datasets}
    return Read(inputs, records)


def in_order(rows):
    return sorted(rows, key=repr)


def seconds(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC).timestamp()


def text_frame(spark, **columns):
    """Text columns of equal length, with the row's number as `id`."""
    rows = [(number, *cells) for number, cells in enumerate(zip(*columns.values(), strict=True))]
    return spark.createDataFrame(rows, ", ".join(["id INT", *(f"`{name}` STRING" for name in columns)]))


def _plain(row):
    return {
        key: BAD if isinstance(value, float) and math.isnan(value) else value for key, value in row.asDict().items()
    }
