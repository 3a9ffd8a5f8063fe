"""The gate of a scheduled run."""

import pandas as pd

from fidspark.tables import DIFFERS, MATCHES


def tripped_by(datasets: pd.DataFrame, fail_on: str | None) -> list[str]:
    """The synthetic datasets whose verdict is `fail_on` or worse. Baselines and the holdout are only yardsticks."""
    if fail_on is None:
        return []
    synthetic = datasets[datasets["role"] == "synthetic"]
    failed = synthetic["verdict"] == DIFFERS if fail_on == DIFFERS else synthetic["verdict"] != MATCHES
    return list(synthetic["dataset"][failed])
