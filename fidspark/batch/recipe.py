"""Everything that decides how events become a batch. It is fixed on the real data and applied to every dataset."""

from dataclasses import dataclass, field

from fidspark.batch.clock import Clock
from fidspark.spec import Spec

ZERO_FILLED = ("flag", "amount", "count")
OTHER_CATEGORY = "(other)"


@dataclass(frozen=True)
class Recipe:
    spec: Spec  # without its sources, and with every variable's kind settled
    clock: Clock
    categories: dict[int, list[str]] = field(default_factory=dict)  # by index in spec.variables
    horizon: float = float("inf")  # where open-ended enrolment stops

    @property
    def fills_zeros(self) -> bool:
        return any(variable.kind in ZERO_FILLED for variable in self.spec.variables)

    @property
    def missing_numbers(self) -> list[float]:
        return [number for number in map(_as_number, self.spec.missing) if number is not None]

    @property
    def sources(self) -> list[int]:
        """For each row of a batch's values, its index in spec.variables. A category has a row for each value."""
        return [i for i in range(len(self.spec.variables)) for _ in self.categories.get(i, [None])]


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
