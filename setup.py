import re
from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="fidspark",
    version=re.findall(r'__version__ = "(.+)"', Path("fidspark/__init__.py").read_text(encoding="utf-8"))[0],
    description="Audit synthetic patient time series against real ones, over time and within subgroups, on Spark",
    license_expression="Apache-2.0",
    # fidspark targets Python 3.15. The floor is for Spark 3.5, which supports no Python after 3.11.
    python_requires=">=3.11",
    packages=find_packages(include=["fidspark", "fidspark.*"]),
    package_data={"fidspark.policies": ["*.yaml"], "fidspark.report": ["templates/**/*"]},
    entry_points={"console_scripts": ["fidspark = fidspark.cli:main"]},
    install_requires=[
        "click>=8.5",
        "Jinja2>=3.1",
        "matplotlib>=3.11",
        "numba>=0.68",
        "numpy>=2.4",
        "pandas>=3.1",
        "pyarrow>=27",
        "pydantic>=2.14",
        "pyspark>=3.5; python_version < '3.15'",
        "pyspark>=4.3; python_version >= '3.15'",
        "PyYAML>=6",
        "rich>=15",
        "scipy>=1.17",
        "threadpoolctl>=3.8",
        "tslearn>=0.11",
    ],
    extras_require={
        "connect": ["pyspark[connect]>=4"],
        "test": ["hypothesis", "import-linter", "mypy", "pytest", "pytest-xdist", "ruff"],
        "bench": ["aeon", "antropy", "dtaidistance"],
    },
)
