"""The report and the release folder, drawn from the result tables alone."""

from fidspark.report.page import first_screen, internal_report
from fidspark.report.policy import Policy, load_policy
from fidspark.report.release import release_files

__all__ = ["Policy", "first_screen", "internal_report", "load_policy", "release_files"]
