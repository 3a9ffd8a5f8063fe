"""Say what is wrong with a config in the user's own keys."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from fidspark.errors import InputError
from fidspark.spec.sources import Source, Sources

WANTED = {
    "tuple_type": "give a list, such as [a, b]",
    "dict_type": "give keys and values, such as {a: b}",
    "model_type": "give keys and values, such as {a: b}",
    "string_type": "give one name or piece of text",
}


def nearest(name: str, known: Iterable[str]) -> str | None:
    spellings = {option.casefold(): option for option in known}
    matches = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return spellings[matches[0]] if matches else None


def explain(error: ValidationError, model: type[BaseModel], config: Mapping[str, Any]) -> InputError:
    # A misspelt key also makes the right one go missing; the misspelling is the cause.
    mistake = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    location, kind = mistake["loc"], mistake["type"]
    key = _path(location, config)
    if kind == "extra_forbidden":
        known = _keys_at(model, location[:-1])
        guess = nearest(str(location[-1]), known)
        fix = f"Did you mean `{guess}`?" if guess else f"Remove it, or use one of: {', '.join(known)}."
        return InputError(f"The config has an unknown key `{key}`.", fix)
    if kind == "missing" and isinstance(location[-1], str):
        return InputError(f"The config lacks `{key}`.", f"Add `{location[-1]}`; docs/inputs.md has examples.")
    wanted = "give two values, such as [40, 140]" if kind == "missing" else WANTED.get(kind, mistake["msg"])
    wanted = wanted.removeprefix("Value error, ").replace("Input should", "it should")
    return InputError(f"The config's `{key}` is not valid.", f"{wanted[0].upper()}{wanted[1:]}.")


def _path(location: tuple[int | str, ...], given: Any) -> str:
    """Follow the location through the config as it was written, where shorthands leave levels out."""
    steps = []
    for position, step in enumerate(location):
        if (
            isinstance(step, int)
            and isinstance(given, Mapping)
            and location[position - 1] in ("variables", "covariates")
        ):
            step = list(given)[step]
        if isinstance(given, Mapping) and step in given:
            steps.append(f".{step}")
            given = given[step]
        elif isinstance(given, list | tuple) and isinstance(step, int) and step < len(given):
            steps.append(f"[{step}]")
            given = given[step]
        elif position == len(location) - 1 and isinstance(given, Mapping) and isinstance(step, str):
            steps.append(f".{step}")
    return "".join(steps).lstrip(".")


def _keys_at(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    for step in location:
        if step in model.model_fields:
            model = _section_in(model.model_fields[str(step)].annotation) or model
    fields = {**model.model_fields, **(Sources.model_fields if model is Source else {})}
    return [field.alias or name for name, field in fields.items() if name not in ("frame", "name")]


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if not get_args(annotation):
        return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_section_in, get_args(annotation))), None)
