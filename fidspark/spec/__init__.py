"""The validated, frozen config."""

from fidspark.spec.analysis import AnalysisSpec
from fidspark.spec.data import DataSpec


class Spec(DataSpec, AnalysisSpec):
    pass
