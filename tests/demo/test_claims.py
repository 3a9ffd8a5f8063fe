import pandas as pd
import pytest

from fidspark.demo.claims import CLAIMS_SPEC, PANEL_SPEC, Claims, simulate_claims
from fidspark.spec import Spec

CLAIMS = simulate_claims(5_000, 0, months=24)


@pytest.mark.parametrize("spec", [CLAIMS_SPEC, PANEL_SPEC])
def test_the_specs_are_valid(spec):
    Spec.model_validate({"real": "claims", **spec})


def test_claims_fall_within_enrolment():
    claims = CLAIMS.events.merge(CLAIMS.enrolment, on="member")
    assert claims.date.between(claims.start, claims.end).all()


def test_one_enrolled_month_in_twenty_has_a_claim():
    active = CLAIMS.events.groupby(["member", CLAIMS.events.date.dt.to_period("M")]).ngroups
    assert active / len(CLAIMS.panel()) == pytest.approx(0.05, abs=0.003)


def test_a_diagnosis_recurs_in_half_the_later_months():
    panel = CLAIMS.panel()
    assert panel.diabetes[panel.groupby("member").diabetes.shift() == 1].mean() == pytest.approx(0.5, abs=0.06)


def test_the_panel_has_a_row_for_each_enrolled_month():
    start, claimed, end = pd.to_datetime(["2015-02-01", "2015-03-15", "2015-04-30"])
    panel = Claims(
        pd.DataFrame({"member": [7], "date": claimed, "diagnosis": "E11.9", "paid": 1.0}),
        pd.DataFrame({"member": [7], "race": "asian"}),
        pd.DataFrame({"member": [7], "start": start, "end": end}),
    ).panel()
    assert panel[["month", "diabetes", "asthma"]].to_numpy().tolist() == [[1, 0, 0], [2, 1, 0], [3, 0, 0]]
