"""Simulated patients, and known ways to get them wrong, for the demo, the tests and the benchmarks."""

from fidspark.demo.claims import CLAIMS_SPEC, simulate_claims
from fidspark.demo.clinic import SPEC, simulate
from fidspark.demo.files import write_demo

__all__ = ["CLAIMS_SPEC", "SPEC", "simulate", "simulate_claims", "write_demo"]
