"""What every section of the config shares."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

Item = TypeVar("Item")


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        populate_by_name=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        ser_json_inf_nan="strings",
    )


def as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [] if given is None else [given]


OneOrMany = Annotated[tuple[Item, ...], BeforeValidator(as_list)]
