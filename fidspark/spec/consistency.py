"""The rules that tie one key of the config to another."""

from collections import Counter

from fidspark import limits
from fidspark.errors import InputError
from fidspark.spec.analysis import check_baseline
from fidspark.spec.data import DataSpec


def check_consistency(spec: DataSpec) -> None:
    _check_dataset_names(spec)
    _check_layout(spec)
    _check_names(spec)
    _check_references(spec)


def _check_dataset_names(spec: DataSpec) -> None:
    for name in spec.synthetic:
        if name.strip().lower() in ("", "real", "holdout", "baselines") or _is_baseline(name.lower()):
            raise InputError(
                f"The config's `synthetic.{name}` has a name kept for the real data, the holdout or a baseline.",
                "Name the dataset after its generator, such as `timegan`.",
            )


def _is_baseline(name: str) -> bool:
    try:
        return bool(check_baseline(name))
    except ValueError:
        return False


def _check_layout(spec: DataSpec) -> None:
    if spec.has_time_in_names:
        for variable in spec.variables:
            if not variable.columns:
                raise InputError(
                    f"The config's `variables.{variable.name}` has no `columns`, but other variables have.",
                    "With time in the column names, give each variable its own, such as `columns: {0: hr0, 1: hr1}`.",
                )
        if spec.time.column or spec.long:
            raise InputError(
                "The config has time in the column names (`columns`), and also `time.column` or `long`.",
                "Remove one or the other.",
            )
        return
    for sources in spec.datasets.values():
        if sources.standard or spec.standard:
            continue
        for key, given in (("patient", spec.patient), ("time", spec.time.column)):
            if given is None:
                raise InputError(
                    f"The config lacks `{key}`.", f"Name the column: `{key}: COLUMN` in the config, or --{key} COLUMN."
                )
        if sources.enrolment and not spec.enrolment:
            raise InputError(
                "The config has an enrolment table but no `enrolment` key.",
                "Name its columns: `enrolment: {start: COLUMN, end: COLUMN}`.",
            )


def _check_names(spec: DataSpec) -> None:
    if len(spec.variables) > limits.VARIABLES:
        raise InputError(
            f"The config has {len(spec.variables):,} variables; the limit is {limits.VARIABLES:,}.",
            "List fewer under `variables`, and audit the rest in a second run.",
        )
    for key, items in (("variables", spec.variables), ("covariates", spec.covariates)):
        for name, times in Counter(item.name for item in items).items():
            if times > 1 or name == "(all)":
                raise InputError(f"The config's `{key}` cannot have another `{name}`.", "Give each its own name.")


def _check_references(spec: DataSpec) -> None:
    plain = [covariate.name for covariate in spec.covariates if not covariate.cross]
    for covariate in spec.covariates:
        for name in covariate.cross or ():
            if name not in plain:
                raise InputError(
                    f"The config's `covariates.{covariate.name}.cross` names `{name}`, which is not a plain covariate.",
                    f"Add `{name}` to `covariates`.",
                )
    if spec.standard or spec.real.standard:
        return
    if not spec.birth and (spec.time.origin == "birth" or any(covariate.from_ for covariate in spec.covariates)):
        raise InputError("The config asks for ages but lacks `birth`.", "Name the birth date: `birth: COLUMN`.")
    if not spec.enrolment and spec.time.origin == "enrolment":
        raise InputError(
            "The config's `time.origin` is `enrolment`, but it lacks `enrolment`.",
            "Add `enrolment: {start: COLUMN, end: COLUMN}`.",
        )
