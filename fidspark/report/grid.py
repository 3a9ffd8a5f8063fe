"""The grid of checks by variables."""

from collections.abc import Iterator
from typing import NamedTuple

from fidspark.report.view import View
from fidspark.tables import ALL, DIFFERS


class Mark(NamedTuple):
    verdict: str  # or "suppressed", or "" where nothing was judged
    subgroups: bool  # only subgroups differ


class Grid(NamedTuple):
    dataset: str
    checks: list[str]
    rows: list[tuple[str, list[Mark]]]


def grids(view: View) -> Iterator[Grid]:
    """A cell differs if any subgroup does, and otherwise has the whole population's verdict, as a dataset does."""
    found = view.findings[view.findings.verdict.notna() | view.findings.suppressed]
    found = found.assign(variable=found.variable.fillna(ALL), verdict=found.verdict.fillna("suppressed"))
    key = ["dataset", "variable", "check"]
    overall = found[found.covariate == ALL].drop_duplicates(key)
    worst = found.drop_duplicates(key)
    whole = dict(zip(overall[key].itertuples(index=False, name=None), overall.verdict, strict=True))
    marks = {}
    for place, verdict in zip(worst[key].itertuples(index=False, name=None), worst.verdict, strict=True):
        shown = DIFFERS if verdict == DIFFERS else whole.get(place, verdict)
        marks[place] = Mark(shown, shown == DIFFERS and whole.get(place, DIFFERS) != DIFFERS)
    by_variable = view.tables["findings"].groupby("variable", sort=False, dropna=False).check.unique()
    in_order = dict.fromkeys(check for own in sorted(by_variable, key=len, reverse=True) for check in own)
    checks = [check for check in in_order if check in set(worst.check)]
    variables = list(dict.fromkeys([*view.worst_first(worst.variable), *worst.variable]))
    for dataset in (name for name in view.others if name in set(worst.dataset)):
        rows = [(name, [marks.get((dataset, name, check), Mark("", False)) for check in checks]) for name in variables]
        yield Grid(dataset, checks, rows)
