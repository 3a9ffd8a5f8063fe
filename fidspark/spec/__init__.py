"""The validated, frozen config."""

from fidspark.spec.load import Spec, load_spec

__all__ = ["Spec", "load_spec"]
