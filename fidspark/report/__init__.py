"""The report and the release folder, drawn from the result tables alone."""

from fidspark.report.disclosure import Disclosed, disclose
from fidspark.report.page import first_screen, internal_report
from fidspark.report.policy import Policy, load_policy
from fidspark.report.release import folder_of, release_files

__all__ = [
    "Disclosed",
    "Policy",
    "disclose",
    "first_screen",
    "folder_of",
    "internal_report",
    "load_policy",
    "release_files",
]
