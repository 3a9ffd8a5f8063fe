"""From a file, a mapping and overrides to a Spec."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from fidspark.errors import InputError
from fidspark.spec.analysis import AnalysisSpec
from fidspark.spec.consistency import check_consistency
from fidspark.spec.data import DataSpec
from fidspark.spec.mistakes import explain
from fidspark.spec.yaml_text import read_yaml

DATASET_KEYS = ("real", "synthetic", "holdout")


class Spec(DataSpec, AnalysisSpec):
    def describe(self) -> dict[str, Any]:
        """The config as plain JSON values without secrets. `load_spec` accepts it again."""
        return json.loads(self.model_dump_json(by_alias=True, exclude_none=True))


def load_spec(config: str | Path | Mapping[str, Any] | Spec | None, overrides: Mapping[str, Any] | None = None) -> Spec:
    """Paths in a config file are relative to it; paths in a mapping or an override, to the working directory."""
    folder = Path.cwd()
    if isinstance(config, str | Path):
        path = Path(config).expanduser()
        folder, config = path.absolute().parent, read_yaml(path)
    elif not isinstance(config, Mapping | Spec | None):
        raise InputError(f"The config is a {type(config).__name__}.", "Pass the path of a YAML file, or a dict.")
    given, changes = _spelled_out(config or {}), _spelled_out(overrides or {})
    datasets = {key: changes.pop(key) for key in DATASET_KEYS if key in changes}
    if datasets and folder != Path.cwd():
        # Validated on their own first, as their paths are not relative to the file.
        parsed = _validated(DataSpec, {"real": ".", **datasets}, Path.cwd())
        datasets = {key: getattr(parsed, key) for key in datasets}
    spec = _validated(Spec, {**_merged(given, changes), **datasets}, folder)
    check_consistency(spec)
    return spec


def _validated(model: type[BaseModel], config: Mapping[str, Any], folder: Path) -> Any:
    config = {key: value for key, value in config.items() if value is not None}
    try:
        return model.model_validate(config, context={"folder": folder})
    except ValidationError as error:
        raise explain(error, model, config) from None


def _spelled_out(config: Mapping[str, Any] | Spec) -> dict[str, Any]:
    keys = dict(config)
    return {**keys, "time": {"column": keys["time"]}} if isinstance(keys.get("time"), str) else keys


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, Mapping | BaseModel) and isinstance(changes, Mapping)):
        return changes
    merged = dict(base)
    return merged | {key: _merged(merged.get(key), value) for key, value in changes.items()}
