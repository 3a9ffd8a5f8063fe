"""An output policy: which counts may be shown, and how they are rounded."""

import os
from importlib import resources
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fidspark.errors import InputError


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    title: str
    threshold: int = Field(ge=3)
    round_to: int = Field(5, ge=1)
    zeros: bool = True
    dominance: float = Field(0.9, gt=0, le=1)

    @property
    def smallest_shown(self) -> int:
        """The first multiple of `round_to` outside the forbidden range."""
        return -(-self.threshold // self.round_to) * self.round_to

    def is_small(self, counts: ArrayLike) -> np.ndarray:
        """Where a count is above 0 and below the threshold."""
        values = np.asarray(counts, float)
        return (values > 0) & (values < self.threshold)

    def allows(self, counts: ArrayLike) -> np.ndarray:
        """Where a count may be shown. An unknown count may not."""
        values = np.asarray(counts, float)
        return (values >= self.threshold) | (self.zeros & (values == 0))

    def rounded(self, counts: ArrayLike) -> np.ndarray:
        """Counts as they are shown: the nearest multiple, moved up if that is in the forbidden range."""
        values = np.asarray(counts, float)
        nearest = np.floor(values / self.round_to + 0.5) * self.round_to
        return np.where(values == 0, 0, np.maximum(nearest, self.smallest_shown))

    def rounded_fraction(self, parts: ArrayLike, wholes: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Numerators and denominators as they are shown, so that their difference is not forbidden either."""
        part, whole = np.asarray(parts, float), np.asarray(wholes, float)
        least_part, least_rest = self.smallest_shown * (part > 0), self.smallest_shown * (part < whole)
        shown_whole = np.maximum(self.rounded(whole), least_part + least_rest)
        shown_part = np.where(part < whole, np.minimum(self.rounded(part), shown_whole - least_rest), shown_whole)
        return shown_part, shown_whole


def load_policy(name_or_path: str | os.PathLike[str]) -> Policy:
    """A policy that ships with fidspark, by name, or a site's own YAML file."""
    given = os.fspath(name_or_path)
    files = resources.files("fidspark.policies").iterdir()
    shipped = {file.name.removesuffix(".yaml"): file for file in files if file.name.endswith(".yaml")}
    try:
        settings = yaml.safe_load((shipped.get(given) or Path(given)).read_text(encoding="utf-8"))
    except OSError:
        raise InputError(
            f"There is no policy named '{given}', and no readable file at that path.",
            f"Set `policy` to one of {', '.join(sorted(shipped))}, or to the path of your own YAML file.",
        ) from None
    except (yaml.YAMLError, ValueError):
        settings = None
    fix = "Write it as `threshold: 11`, with `title`, `round_to`, `zeros` and `dominance` if you need them."
    if not isinstance(settings, dict):
        raise InputError(f"The policy file '{given}' is not a YAML mapping.", fix)
    try:
        return Policy.model_validate({"title": Path(given).stem, **settings})
    except ValidationError as error:
        problems = "; ".join(f"`{problem['loc'][0]}`: {problem['msg'].lower()}" for problem in error.errors())
        raise InputError(f"The policy file '{given}' is wrong. {problems}.", fix) from None
