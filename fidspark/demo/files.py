"""The demo's datasets and config, as files."""

from pathlib import Path

import numpy as np
import yaml

from fidspark.demo.clinic import SPEC, simulate
from fidspark.demo.faults import FAULTS

PATIENTS = 20_000

# Each synthetic dataset's faults, and how the config describes it.
GENERATORS = {
    "faithful": ((), "an independent draw from the same population"),
    "biased": (("subgroup_shift", "spike"), "sbp is too high on the islands, and heart rate jumps in month 6"),
    "leaky": (("trend_reversed", "exact_copies"), "sbp falls in the elderly, and 5% of the patients are real ones"),
}
COMMENTS = {
    "patient": "The column that says whose visit a row is.",
    "time": "Months since the first visit. A date column works too, with a step such as 7d or 1mo.",
    "covariates": "Every comparison is also made within each level of these.",
    "variables": "A value outside its range is set aside and counted.",
}


def write_demo(folder: Path, patients: int = PATIENTS) -> Path:
    """Write a real dataset, three synthetic ones and a config into `folder`, and return the config's path."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    real = simulate(patients, rng)
    real.to_parquet(folder / "real.parquet", index=False)
    for name, (faults, _) in GENERATORS.items():
        frame = simulate(patients, rng)
        for fault in faults:
            frame = FAULTS[fault](frame, real, rng)
        frame.to_parquet(folder / f"{name}.parquet", index=False)
    config = folder / "audit.yaml"
    config.write_text(_config_text(), encoding="utf-8")
    return config


def _config_text() -> str:
    lines = [
        "# The fidspark demo: every patient here is simulated. Paths are relative to this file.",
        "real: real.parquet",
        "synthetic:",
        *(f"  {name}: {name}.parquet  # {story}" for name, (_, story) in GENERATORS.items()),
    ]
    for key, setting in SPEC.items():
        lines += ["", f"# {COMMENTS[key]}"]
        if isinstance(setting, dict):
            lines += [f"{key}:", *(f"  {name}: {_inline(value)}" for name, value in setting.items())]
        else:
            lines.append(f"{key}: {setting}")
    return "\n".join(lines) + "\n"


def _inline(value: object) -> str:
    return yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, sort_keys=False).splitlines()[0]
