"""One baseline, written as a dataset in the real one's layout."""

from fidspark.plans.baseline.output import unused_folder
from fidspark.plans.baseline.write import write_baseline

__all__ = ["unused_folder", "write_baseline"]
