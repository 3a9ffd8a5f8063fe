"""Which names may be released. A rare level, category or code discloses that somebody has it."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd

from fidspark.report.disclosure.layout import Layout
from fidspark.report.policy import Policy
from fidspark.tables import ALL, COHORT, CROSSED, HOLDOUT, MEAN, REAL, Tables


class Names:
    def __init__(self, tables: Tables, layouts: list[Layout], policy: Policy) -> None:
        levels = tables["levels"]
        self._levels = {(ALL, ALL)}
        for layout in (layout for layout in layouts if layout.axes):
            own = levels[levels.covariate == layout.covariate]
            common = _common(own.set_index(["level", "dataset"]).patients, policy)
            if len(layout.axes) > 1:
                parts = [np.compress(self.of_levels(axis, names), names) for axis, names in layout.axes.items()]
                common &= set(map(CROSSED.join, product(*parts)))
            self._levels |= {(layout.covariate, level) for level in (*common, MEAN)}

        whole = tables["series"].query("covariate == @ALL")
        shares = tables["variables"].query("kind == 'share'")
        holders = whole.patients.where(~whole.variable.isin(shares.variable), whole.nonzero)
        common = _common(holders.groupby([whole.variable, whole.dataset]).max(), policy)
        self.variables = {ALL, *common, *shares[shares.variable.isin(common)].parent}
        self.rare_variables = set(tables["variables"].variable) - self.variables

    def of_levels(self, covariate: str, levels: Iterable[str]) -> np.ndarray:
        return np.array([(covariate, level) in self._levels for level in levels], bool)

    def cover(self, rows: pd.DataFrame) -> np.ndarray:
        """The rows whose level and variables may all be named."""
        named = np.ones(len(rows), bool)
        if "level" in rows:
            # A cohort is named by the user, not by the data.
            pairs = zip(rows.covariate, rows.level, strict=True)
            named &= np.array([pair in self._levels or pair[0] == COHORT for pair in pairs], bool)
        for column in {"variable", "partner"} & set(rows):
            named &= (rows[column].isna() | rows[column].isin(self.variables)).to_numpy()
        return named


def _common(patients: pd.Series, policy: Policy) -> set[str]:
    """Of counts by name and dataset, the names that are frequent somewhere and not rare among the real patients."""
    names, datasets = patients.index.get_level_values(0), patients.index.get_level_values(1)
    rare = policy.is_small(patients) & datasets.isin([REAL, HOLDOUT])
    return set(names[(patients >= policy.threshold).to_numpy()]) - set(names[rare])
