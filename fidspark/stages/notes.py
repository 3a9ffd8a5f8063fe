"""What a reader should know about a run: its assumptions, and the signs of a mistake in setting it up.

A note may name datasets and covariates, which the user chose, and nothing that comes from the data.
"""

from collections.abc import Iterator

from fidspark.batch.recipe import Recipe
from fidspark.metrics.validity import FAR_OUT
from fidspark.tables import ALL, DIFFERS, MISSING, REAL, Tables


def notes(recipe: Recipe, tables: Tables) -> list[str]:
    return [*_assumptions(recipe), *_about_size(recipe.spec.min_patients, tables), *_about_coding(tables)]


def _assumptions(recipe: Recipe) -> Iterator[str]:
    if recipe.fills_zeros and not recipe.spec.enrolment:
        yield (
            "There is no enrolment table, so flags, amounts and counts are 0 in the empty steps between a patient's "
            "first and last event, and unobserved outside them."
        )
    if recipe.spec.weight:
        yield "The series are weighted; the per-patient metrics and the other checks are not."


def _about_size(fewest: int, tables: Tables) -> Iterator[str]:
    series = tables["series"]
    if series["step"].nunique() == 1:
        yield (
            "Every event falls in one step, so nothing about time was tested. Set a shorter time.step, or time.origin: "
            "calendar if each patient has one date."
        )
    if len(series) and series["patients"].max() < fewest:
        fix = "Set a longer time.step, or time.origin: first_event."
        if tables["datasets"]["patients"].max() < fewest:
            fix = "Check that `patient` names the column of patient ids."
        yield f"No step has {fewest} patients (min_patients), so no series was scored. {fix}"


def _about_coding(tables: Tables) -> Iterator[str]:
    findings, levels = tables["findings"], tables["levels"]
    far_out = findings[(findings["verdict"] == DIFFERS) & (findings["measure"] == FAR_OUT)]
    for dataset in far_out["dataset"][(far_out["covariate"] == ALL) & (far_out["dataset_value"] > 0.5)].unique():
        yield f"Check the units: in {dataset}, most values of a variable lie far outside the real range."
    names = levels[levels["level"] != MISSING].groupby(["dataset", "covariate"], sort=False)["level"].agg(set).to_dict()
    for (dataset, covariate), own in names.items():
        if own.isdisjoint(names.get((REAL, covariate), own)):
            yield f"Check the spelling: no level of {covariate} in {dataset} is a real one, so none was compared."
