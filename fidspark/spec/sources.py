"""Where a dataset's tables are, and how to read them."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveInt, ValidationInfo, field_serializer, field_validator, model_validator

from fidspark.spec import secrets
from fidspark.spec.base import OneOrMany, Section, as_list

Standard = Literal["omop", "meds"]
TABLE_ROLES = ("events", "patients", "enrolment")


def is_uri(path: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+:/", path))


class Source(Section):
    """One table."""

    path: str | None = None
    table: str | None = None
    sql: str | None = None
    frame: Any = Field(default=None, repr=False)
    format: str | None = None
    options: dict[str, str] = Field(default_factory=dict, repr=False)
    columns: dict[str, str] = Field(default_factory=dict)  # the config's name for a column, then this table's
    constants: dict[str, str] = Field(default_factory=dict)  # columns that the table lacks, such as its year
    where: str | None = None
    time_format: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_line: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, given: Any) -> Any:
        if isinstance(given, str | os.PathLike):
            return {"path": given}
        # Told by its class's name, so that reading a config imports neither Spark nor pandas.
        if any(kind.__name__ == "DataFrame" for kind in type(given).__mro__):
            return {"frame": given}
        return given

    @field_validator("path", mode="before")
    @classmethod
    def _absolute(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, str | os.PathLike):
            return given
        path = secrets.expand(os.fspath(given))
        if not path.strip():
            raise ValueError("give a file, a folder or a glob")
        folder = (info.context or {}).get("folder", Path.cwd())
        return path if is_uri(path) else os.path.normpath(folder / Path(path).expanduser())

    @field_validator("options", "constants", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        return {key: str(value) for key, value in given.items()} if isinstance(given, Mapping) else given

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        delimiter = "\t" if given in ("tab", "\\t") else given
        if delimiter is not None and len(delimiter) != 1:
            raise ValueError("give one character in quotes, or `tab`")
        return delimiter

    @model_validator(mode="after")
    def _is_in_one_place(self) -> "Source":
        places = sum(place is not None for place in (self.path, self.table, self.sql, self.frame))
        if places > 1 or not (places or self.format):
            raise ValueError("give one of `path`, `table` and `sql`, or a `format` with its `options`")
        return self

    @field_serializer("path")
    def _path_without_secrets(self, path: str | None) -> str | None:
        return path and secrets.hide_in_path(path)

    @field_serializer("options")
    def _options_without_secrets(self, options: dict[str, str]) -> dict[str, str]:
        return {key: secrets.hide_option(key, value) for key, value in options.items()}

    @field_serializer("frame")
    def _frame_without_rows(self, frame: Any) -> str | None:
        return None if frame is None else "DataFrame"


class Sources(Section):
    """One dataset's tables. Several tables in one role are stacked."""

    events: OneOrMany[Source] = Field(min_length=1)
    patients: OneOrMany[Source] = ()
    enrolment: OneOrMany[Source] = ()
    standard: Standard | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_one_table(cls, given: Any) -> Any:
        if isinstance(given, Sources):
            return given
        if not isinstance(given, Mapping):
            return {"events": as_list(given)}
        if "events" in given:
            return given
        own = {key: value for key, value in given.items() if key in cls.model_fields}
        return {**own, "events": [{key: value for key, value in given.items() if key not in own}]}
