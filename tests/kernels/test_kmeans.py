import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fidspark.kernels import barycentre, dtw, kmeans
from fidspark.kernels.ragged import Ragged
from tests.kernels import twins
from tests.kernels.batches import batch, each, quick, seeds, variables, windows


@quick
@given(seeds, variables, windows, st.booleans())
def test_averaging_agrees_with_tslearn(seed, variables, window, tied):
    dtw_barycenter_averaging = twins.tslearn("barycenters").dtw_barycenter_averaging
    x, centre = batch(seed, 35, 12, variables, shortest=1), batch(seed + 1, 1, 12, variables, shortest=1)
    if tied:
        x, centre = Ragged(x.values.round(), x.offsets), Ragged(centre.values.round(), centre.offsets)
    band = {} if window is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": window}
    start = centre.values.reshape(len(centre.values), -1)
    expected = dtw_barycenter_averaging(each(x), init_barycenter=start, max_iter=1, metric_params=band)
    refined = barycentre.refine(x, np.zeros(x.size, np.int64), centre, window)
    assert_allclose(refined.values.ravel(), expected.ravel(), rtol=1e-9, atol=1e-12)


def test_each_centre_averages_its_own_members_and_stays_without_any():
    x, centres = Ragged.of([[0, 2], [10, 10, 20], [2, 4]]), Ragged.of([[1, 2], [5, 5], [11, 19]])
    assert barycentre.refine(x, np.array([0, 2, 0]), centres).values.tolist() == [1, 3, 5, 5, 10, 20]


@pytest.mark.parametrize("seed", range(5))
def test_shapes_are_recovered_whatever_their_timing(seed):
    random = np.random.default_rng(seed)
    shapes = [[0, 1, 0], [1, 0, 1], [0, 0.5, 1]]
    warped = [np.repeat(shapes[index % 3], random.integers(2, 7, 3)) for index in range(90)]
    labels = kmeans.fit(Ragged.of([x + random.normal(0, 0.02, len(x)) for x in warped]), 3, seed).labels
    assert sorted(labels[:3]) == [0, 1, 2]
    assert_array_equal(labels, np.tile(labels[:3], 30))


@quick
@given(seeds, st.integers(1, 50), st.sampled_from([3, 12, 300]), st.integers(1, 8), variables, windows, st.booleans())
def test_a_clustering_is_consistent_and_repeatable(seed, size, longest, k, variables, window, absolute):
    x = Ragged.join([batch(seed, size, longest, variables), batch(seed, 1, longest, variables, shortest=1)])
    centres, labels, inertia = kmeans.fit(x, k, seed, window, absolute)
    present = x.lengths > 0
    assert centres.size <= k
    assert set(labels[present]) == set(range(centres.size))
    assert set(centres.lengths) == {min(np.ceil(np.median(x.lengths[present])), 64)}
    assert_array_equal(labels, kmeans.assign(x, centres, window, absolute))
    assert inertia == pytest.approx(np.mean(dtw.matrix(x, centres, window, absolute)[present].min(axis=1) ** 2))
    assert_array_equal(kmeans.fit(x, k, seed, window, absolute).centres.values, centres.values)


def test_few_distinct_trajectories_give_few_centres():
    centres, labels, inertia = kmeans.fit(Ragged.of([[0.1, 0.1, 0.1]] * 50 + [[0, 1, 0]]), 8, 0)
    assert (centres.size, inertia) == (2, 0)
    assert sorted(np.bincount(labels)) == [1, 50]


@pytest.mark.parametrize("trajectories", [[], [[], []]])
def test_nothing_to_cluster(trajectories):
    x = Ragged.of(trajectories)
    centres, labels, inertia = kmeans.fit(x, 3, 0)
    assert centres.size == 0
    assert labels.tolist() == kmeans.assign(x, centres).tolist() == [-1] * x.size
    assert np.isnan(inertia)


def test_assignment_is_to_the_nearest_centre():
    x, centres = batch(0, 40, 8), batch(1, 3, 5, shortest=2)
    expected = [np.argmin([twins.dtw(a, b) for b in each(centres)]) if len(a) else -1 for a in each(x)]
    assert kmeans.assign(x, centres).tolist() == expected


@quick
@given(seeds, st.integers(2, 12))
def test_silhouette_agrees_with_scikit_learn(seed, k):
    from sklearn.metrics import silhouette_score

    random = np.random.default_rng(seed)
    points, labels = random.integers(0, 4, 30).astype(float), random.integers(-1, k, 30) * 2
    distances, kept = abs(points[:, None] - points), labels >= 0
    expected = silhouette_score(distances[kept][:, kept], labels[kept], metric="precomputed")
    assert kmeans.silhouette(distances, labels) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 1, 2], [-1, -1, -1]])
def test_silhouette_needs_two_clusters_and_a_pair(labels):
    assert np.isnan(kmeans.silhouette(1 - np.eye(3), np.array(labels)))


def test_resampling_averages_segments_of_long_trajectories_only():
    x = Ragged.of([[], [1, 3, 5, 7, 9, 11], [4, 2], [], [1, 2, 3, 4, 8], []])
    expected = [[], [2, 6, 10], [4, 2], [], [1, 2.5, 6], []]
    assert [values.tolist() for values in each(kmeans.resample(x, 3))] == expected
    assert kmeans.resample(Ragged.of([[[1, 10], [3, 30]]]), 1).values.tolist() == [[2, 20]]
