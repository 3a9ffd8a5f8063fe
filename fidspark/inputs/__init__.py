"""Sources and layouts become one canonical event frame. Nothing after this package knows a layout."""

from fidspark.inputs.dataset import Dataset, Inputs
from fidspark.inputs.opening import open_inputs

__all__ = ["Dataset", "Inputs", "open_inputs"]
