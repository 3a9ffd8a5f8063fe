"""Data that cannot be audited, recognised on its sample before the slow work starts."""

import numpy as np

from fidspark.batch.batch import Batch
from fidspark.batch.recipe import Recipe
from fidspark.batch.timeline import UNREADABLE_TIME
from fidspark.batch.values import UNREADABLE
from fidspark.errors import InputError


def check_sample(batch: Batch, recipe: Recipe, is_real: bool) -> None:
    batch.levels(recipe)
    column = recipe.clock.column
    if batch.problem(column, UNREADABLE_TIME).sum() > batch.events.sum() / 2:
        raise InputError(
            f"Most values of '{column}' cannot be read as times.", "Check time.column, or give time.format."
        )
    if not len(batch.steps):
        reasons = ", ".join(sorted({problem for _, problem in batch.problems})) or "there are no events"
        raise InputError(
            f"No event has a usable time ({reasons}).", f"Check that '{column}' and time.origin are filled in."
        )
    for variable, usable in zip(recipe.spec.variables, batch.usable.sum(1), strict=True):
        if batch.problem(variable.name, UNREADABLE).sum() > usable:
            raise InputError(
                f"Most values of '{variable.name}' are not numbers.",
                f"If it is text, set variables.{variable.name}.kind to category. If the text means that nothing was "
                "recorded, list it under `missing`.",
            )
    if is_real and np.isnan(batch.values).all():
        reasons = ", ".join(sorted({problem for _, problem in batch.problems})) or "no rows of these variables"
        raise InputError(f"No variable has a usable value ({reasons}).", "Check `variables`, `range` and `missing`.")


def check_overlap(real: Batch, other: Batch, recipe: Recipe) -> None:
    if not np.isin(np.unique(other.steps), real.steps).any():
        raise InputError(
            f"It has no steps in common with the real data, at a step of {recipe.clock.step}.",
            f"Check that '{recipe.clock.column}' is the time column and has the same unit on both sides. If the dates "
            "were shifted, set time.origin to first_event.",
        )
