import numpy as np
import pytest

from fidspark.errors import InputError
from fidspark.report import load_policy


@pytest.mark.parametrize(
    ("name", "counts", "shown"),
    [
        ("cms", [0, 11, 12, 17, 18], [0, 15, 15, 15, 20]),
        ("nhs", [10, 12, 13], [10, 10, 15]),
        ("opensafely", [8, 12, 103], [10, 10, 105]),
        ("n3c", [20, 24, 25], [20, 20, 30]),
        ("allofus", [21, 34, 35], [30, 30, 40]),
    ],
)
def test_rounding_never_lands_in_the_forbidden_range(name, counts, shown):
    assert load_policy(name).rounded(counts).tolist() == shown


def test_a_rounded_fraction_leaves_an_allowed_complement():
    parts, wholes = load_policy("cms").rounded_fraction([11, 89, 0, 33], [22, 100, 33, 33])
    np.testing.assert_array_equal([parts, wholes], [[15, 85, 0, 35], [30, 100, 35, 35]])


def test_a_site_needs_only_a_threshold(tmp_path):
    (tmp_path / "ward.yaml").write_text("threshold: 30")
    policy = load_policy(tmp_path / "ward.yaml")
    assert (policy.title, policy.threshold, policy.round_to) == ("ward", 30, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("threshold: 1", "`threshold`"),
        ("threshold: 11\nround: 5", "`round`"),
        ("round_to: 5", "`threshold`: field required"),
        ("threshold: 11\ndominance: 90", "`dominance`"),
        ("[", "not a YAML mapping"),
        ("", "not a YAML mapping"),
    ],
)
def test_a_wrong_policy_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "site.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_policy(str(tmp_path / "site.yaml"))


def test_an_unknown_name_lists_the_shipped_policies():
    with pytest.raises(InputError, match="allofus, cms, n3c, nhs, opensafely"):
        load_policy("cmz")
