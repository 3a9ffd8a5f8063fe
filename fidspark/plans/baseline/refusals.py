"""Baselines that have a meaning for steps, but none for the rows of the real tables."""

from collections import defaultdict
from itertools import permutations

from fidspark.batch.baselines import Baseline, is_destructive
from fidspark.errors import InputError
from fidspark.inputs.variables import ACCUMULATED, absence, is_coded
from fidspark.plans.baseline.columns import EVERY_ROW, Columns
from fidspark.spec import Spec
from fidspark.spec.analysis import check_baseline


def _refusal(method: str, cause: str, fix: str = "") -> InputError:
    in_an_audit = f"`baselines: [{method}]` in an audit works for every layout."
    return InputError(f"The {method} baseline cannot be written out: {cause}.", f"{fix} {in_an_audit}".lstrip())


def check_config(spec: Spec, method: str) -> None:
    try:
        check_baseline(method)
    except ValueError as error:
        raise InputError(f"'{method}' is not a baseline.", f"Choose another: {error}.") from None
    if standard := spec.real.standard or spec.standard:
        raise _refusal(method, f"the real data is in the {standard.upper()} standard, whose tables are only read")
    if spec.where:
        cause = "the config's `where` would filter it a second time, on columns that are changed or left out"
        raise _refusal(method, cause, "Move it to the source: `real: {path: PATH, where: CONDITION}`.")
    for covariate in spec.covariates:
        if covariate.from_ and method.startswith("permute"):
            cause = f"`covariates.{covariate.name}` is worked out from two dates, so it has no column to permute"
            raise _refusal(method, cause, "Use a column of ages.")


def check_columns(columns: Columns) -> None:
    layout, method = columns.layout, columns.method
    for variable in layout.spec.variables:
        if error := absence(layout, variable):
            raise error
    if not is_destructive(method):
        return
    for variable, places in zip(layout.spec.variables, columns.places().variables, strict=True):
        coded = [is_coded(layout, table, variable) for table in layout.tables["events"]]
        matches_codes = variable.kind in ACCUMULATED if any(coded) else bool(variable.codes)
        if matches_codes or (variable.kind == "count" and not variable.columns) or not places[0].columns:
            cause = f"`variables.{variable.name}` is worked out from codes or rows, so it has no column of values"
            raise _refusal(method, cause, "Leave that variable out, or write the bootstrap.")
        held = {
            tuple(columns.name(use.field) for use in uses if use.canonical == places[0].canonical)
            for uses in columns.uses
        }
        if len(held - {()}) > 1:
            raise _refusal(method, f"`variables.{variable.name}` is long in one table and a column in another")

    changed = ("variable", "covariate") if method.startswith("permute") else ("variable",)
    by_column = defaultdict(set)
    for use in (use for uses in columns.uses for use in uses):
        by_column[columns.name(use.field)].add((use.purpose, use.rows, use.field.name))
    for purposes in by_column.values():
        for (purpose, rows, name), (other, other_rows, _) in permutations(sorted(purposes), 2):
            if purpose in changed and other != purpose and (rows == other_rows or EVERY_ROW in (rows, other_rows)):
                cause = f"the config reads `{name}` as a {purpose} and also for something else, which would change too"
                raise _refusal(method, cause, "Give each use its own copy in the real data.")


def check_survey(baseline: Baseline) -> None:
    if not baseline.one_row_each:
        return
    spec = baseline.recipe.spec
    if baseline.name == "shuffle-time":
        raise InputError(
            "Each patient has one event, so the shuffle-time baseline would be a copy of the real data.",
            "Write permute-P, which moves times between such patients.",
        )
    is_tied = spec.enrolment or spec.death or baseline.recipe.clock.origin in ("index", "birth")
    if baseline.name.startswith("permute") and is_tied:
        cause = "each patient has one event, whose time would not fit another patient's origin, enrolment or death"
        raise _refusal(baseline.name, cause)
