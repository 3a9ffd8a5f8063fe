import re
from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="fidspark",
    version=re.findall(r'__version__ = "(.+)"', Path("fidspark/__init__.py").read_text(encoding="utf-8"))[0],
    description="Audit synthetic patient time series against real ones, over time and within subgroups, on Spark",
    license_expression="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["fidspark", "fidspark.*"]),
    package_data={"fidspark.policies": ["*.yaml"], "fidspark.report": ["templates/**/*"]},
    entry_points={"console_scripts": ["fidspark = fidspark.cli:main"]},
    install_requires=[
        "click>=8.1",
        "Jinja2>=3.1",
        "matplotlib>=3.8",
        "numba>=0.60",
        "numpy>=1.26",
        "pandas>=2.1,<3",
        "pyarrow>=15,<26",  # later ones fail on the NumPy 1 that comes with Spark 3.5, and do not tell pip so
        "pydantic>=2.7",
        "pyspark>=3.5",
        "PyYAML>=6",
        "rich>=13",
        "scipy>=1.11",
        "threadpoolctl>=3.1",
        "tslearn>=0.6.4",
    ],
    extras_require={
        "test": ["hypothesis", "import-linter", "mypy", "pyspark[connect]", "pytest", "pytest-xdist", "ruff"],
        "bench": ["aeon", "antropy", "dtaidistance"],
    },
)
