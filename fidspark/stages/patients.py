"""The `patients` table: a row for each patient and each variable that they have."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from fidspark.batch.batch import Batch

SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("dataset", "patient", "variable")),
        ("steps", pa.int32()),
        *((name, pa.float64()) for name in ("sampen", "slope", "curvature")),
        ("cluster", pa.int32()),
    ]
)


class PatientRows:
    """One batch's rows, kept compact until they are written."""

    def __init__(self, batch: Batch) -> None:
        self.ids = batch.ids
        self.variables: dict[str, tuple[np.ndarray, Mapping[str, np.ndarray]]] = {}

    def add(self, variable: str, steps: np.ndarray, columns: Mapping[str, np.ndarray]) -> None:
        self.variables[variable] = steps.astype(np.int32), columns

    def table(self, dataset: str) -> pa.Table:
        ids, parts = self.ids.cast(pa.string()), [SCHEMA.empty_table()]
        for variable, (steps, columns) in self.variables.items():
            at = np.flatnonzero(steps)
            known = {
                "dataset": pa.repeat(dataset, len(at)),
                "patient": ids.take(at),
                "variable": pa.repeat(variable, len(at)),
                "steps": pa.array(steps[at]),
                **{name: pa.array(column[at], from_pandas=True) for name, column in columns.items()},
            }
            arrays = [known.get(name, pa.nulls(len(at))).cast(SCHEMA.field(name).type) for name in SCHEMA.names]
            parts.append(pa.Table.from_arrays(arrays, schema=SCHEMA))
        return pa.concat_tables(parts)
