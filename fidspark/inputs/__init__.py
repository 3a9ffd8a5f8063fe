"""Sources and layouts become one canonical event frame. Nothing after this package knows a layout."""

from fidspark.inputs.dataset import Dataset, Inputs
from fidspark.inputs.draft import draft_config
from fidspark.inputs.opening import open_inputs

__all__ = ["Dataset", "Inputs", "draft_config", "open_inputs"]
