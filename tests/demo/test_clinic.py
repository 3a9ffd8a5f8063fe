import numpy as np
import pandas as pd
import pytest
import yaml

from fidspark.demo import SPEC, simulate, write_demo
from fidspark.spec import Spec

COHORT = simulate(10_000, 1)


def test_a_seed_fixes_the_cohort():
    pd.testing.assert_frame_equal(simulate(20, 5), simulate(20, 5))
    assert not simulate(20, 5).equals(simulate(20, 6))


def test_parts_have_exact_visits_and_their_own_ids():
    part = simulate(3, 0, visits=4, first_id=100)
    assert part.patient.tolist() == [100] * 4 + [101] * 4 + [102] * 4
    assert part.month.tolist() == [0, 1, 2, 3] * 3


def test_attendance_follows_dropout_and_skipping():
    attending = COHORT[COHORT.age < 65].groupby("month").size()
    assert (attending / attending[0]).tolist() == pytest.approx([1, *(0.85 * 0.96 ** np.arange(1, 13))], abs=0.02)


def test_the_rare_region_and_diagnosis_are_rare():
    assert (COHORT.region[COHORT.month == 0] == "islands").mean() == pytest.approx(0.05, abs=0.007)
    assert COHORT.infection.mean() == pytest.approx(0.02, abs=0.002)


@pytest.mark.parametrize("frame", [COHORT, simulate(20, 0, visits=1_000)], ids=["a year", "1,000 steps"])
def test_every_value_is_in_its_range(frame):
    for name, options in SPEC["variables"].items():
        assert frame[name].between(*options.get("range", (0, np.inf))).all()


def test_the_demo_config_is_the_spec_with_its_files(tmp_path):
    config = yaml.safe_load(write_demo(tmp_path / "new", patients=40).read_text(encoding="utf-8"))
    Spec.model_validate(config)
    files = [config.pop("real"), *config.pop("synthetic").values()]
    assert config == SPEC
    assert [pd.read_parquet(tmp_path / "new" / name).patient.nunique() for name in files] == [40] * 4
