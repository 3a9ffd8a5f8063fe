"""Compiles or loads every kernel by running the stages on a few made-up patients."""

import numpy as np
import pyarrow as pa

from fidspark.spec import load_spec
from fidspark.stages import fit
from fidspark.stages.measure import measure

_PATIENTS, _STEPS = 12, 6


def warm_up() -> None:
    """Run beside the JVM's start, it leaves the kernels on disk for the workers, which would each compile them."""
    variables = {"a": {}, "b": {"kind": "flag", "carry": True}}
    config = {"patient": "id", "time": "time", "variables": variables, "clusters": {"repeats": 1}}
    spec = load_spec({"real": "unread", "synthetic": {"other": "unread"}, **config})
    patient, time = np.divmod(np.arange(_PATIENTS * _STEPS), _STEPS)
    values = np.random.default_rng(0).random(len(time))
    events = pa.table({"patient": patient, "time": time * 1.0, "v0": values, "v1": values.round(), "key": patient})
    samples = [fit.Sample(name, name, events, 1, len(events)) for name in spec.datasets]
    design, batches = fit.calibrate(spec, "number", samples, None, lambda _: np.empty(0))
    fit.fit_metrics(design, batches)
    for _ in measure(design, "real", events.to_batches()):
        pass
