"""Min-max and ROBIN, against plain loops."""

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal

from ckmeans import KMeans, kmeans_plusplus, min_max, robin
from ckmeans._core.bindings import Engine
from ckmeans._table import Table


def farthest_first(X, centers, count, allowed):
    """Return up to `count` rows, for as long as an allowed one differs from the centres."""
    mass, rows = reference.nearest(X, centers)[1] * allowed, []
    while len(rows) < count and mass.max() > 0:
        rows.append(mass.argmax())
        mass = np.minimum(mass, reference.nearest(X, X[rows[-1:]])[1])
    return rows


def outlier_factors(X, m):
    D = np.sqrt(reference.squared_distances(X, X))
    np.fill_diagonal(D, np.inf)
    near = np.argsort(D, axis=1, kind="stable")[:, :m]
    distances = np.take_along_axis(D, near, axis=1)
    reach = np.maximum(distances, distances[:, -1][near]).mean(axis=1)
    return (reach[:, None] / reach[near]).mean(axis=1)


@pytest.mark.parametrize("seed", range(80))
def test_min_max(seed):
    X, start, weights = samples.problem(seed)
    allowed = np.ones(len(X), bool) if weights is None else weights > 0
    k = len(start)
    centers, rows = min_max(X, k, sample_weight=weights, random_state=seed)
    expected = farthest_first(X, X[rows[:1]], k - 1, allowed)
    assert_array_equal(rows[1 : 1 + len(expected)], expected)
    assert_array_equal(centers, X[rows].astype(centers.dtype))
    assert allowed[rows].all()
    assert len({*rows}) == min(k, allowed.sum())


@pytest.mark.parametrize("kind", [samples.clustered, samples.ties, samples.duplicates])
@pytest.mark.parametrize("n_threads", [1, 7])
def test_min_max_with_many_more_rows_than_its_pool(kind, n_threads, each_path):
    X = kind(np.random.default_rng(0), 30_000, 4)
    _, rows = min_max(X, 60, centers=X[:2] + 1, n_threads=n_threads)
    expected = farthest_first(X, X[:2] + 1, 58, True)
    assert_array_equal(rows[: 2 + len(expected)], [-1, -1, *expected])


@pytest.mark.parametrize("m", [1, 5, 20, 199])
def test_the_outlier_factor_is_scikit_learns(m):
    neighbors = pytest.importorskip("sklearn.neighbors")
    X = np.random.default_rng(m).standard_t(3, (200, 3))
    expected = -neighbors.LocalOutlierFactor(n_neighbors=m).fit(X).negative_outlier_factor_
    engine = Engine(Table(X), None, 1, 2)
    assert_allclose([engine.outlier_factor(row, m) for row in range(200)], expected, rtol=1e-6)


@pytest.mark.parametrize("max_lof", [0, 0.97, 1.1, 1.5])
@pytest.mark.parametrize("n", [300, 2600])
def test_robin_takes_acceptable_rows_first_and_then_the_rest(n, max_lof):
    X = np.random.default_rng(n).standard_t(3, (n, 3))
    given = np.ones((1, 3))
    expected = farthest_first(X, given, 39, outlier_factors(X, 20) <= max_lof)
    expected += farthest_first(X, np.r_[given, X[expected]], 39 - len(expected), True)
    assert_array_equal(robin(X, 40, centers=given, max_lof=max_lof)[1], [-1, *expected])


def test_robins_first_center_is_the_farthest_acceptable_from_some_row():
    X = np.random.default_rng(0).standard_t(2, (150, 2))
    allowed = outlier_factors(X, 20) <= 1.5
    possible = {farthest_first(X, X[[row]], 1, allowed)[0] for row in range(150)}
    firsts = {robin(X, 1, random_state=seed)[1][0] for seed in range(40)}
    assert len(firsts) > 1
    assert firsts <= possible


@pytest.mark.parametrize("n", [3000, 60_000])
def test_robin_finds_the_clusters_where_min_max_finds_the_outliers(n):
    rng = np.random.default_rng(0)
    X = 30 * np.eye(5)[np.arange(n) % 5] + rng.standard_normal((n, 5))
    X[:8] = rng.standard_normal((8, 5)) * 300
    rows = robin(X, 5, random_state=0)[1]
    assert rows.min() >= 8
    assert sorted(rows % 5) == [0, 1, 2, 3, 4]
    assert min_max(X, 5, random_state=0)[1][1:].max() < 8
    assert_array_equal(robin(X, 5, random_state=0, n_threads=7)[1], rows)
    assert KMeans(5, init="robin", random_state=0).fit(X).cluster_sizes_.min() > n // 6
    assert KMeans(5, init="min-max", random_state=0).fit(X).cluster_sizes_.min() < 8


@pytest.mark.parametrize("copies", [30, 20_000])
def test_robin_accepts_a_heap_of_duplicates_but_not_a_lone_row(copies):
    X = np.repeat([[0.0], [1], [5], [100]], [copies, copies, copies, 1], axis=0)
    assert sorted(robin(X, 3, random_state=0)[0][:, 0]) == [0, 1, 5]
    assert sorted(robin(X, 5, random_state=0)[0][:4, 0]) == [0, 1, 5, 100]


@pytest.mark.parametrize("choose", [kmeans_plusplus, min_max, robin])
def test_given_centers_come_first(choose):
    X = np.repeat([[0.0], [10], [20]], 30, axis=0)
    centers, rows = choose(X, 3, centers=[[20], [0]])
    assert (centers.tolist(), rows[:2].tolist()) == ([[20], [0], [10]], [-1, -1])
    assert choose(X, 1, centers=[[3]])[1].tolist() == [-1]
    assert choose(X, 3, centers=[[0]], sample_weight=np.arange(90) == 7)[1].tolist() == [-1, 7, 7]
    assert choose([[4]], 1)[1].tolist() == [0]
    with pytest.raises(ValueError, match="centers has 2 rows, but n_clusters is only 1"):
        choose(X, 1, centers=[[20], [0]])
    with pytest.raises(ValueError, match="NaN at row 90"):
        choose(np.r_[X, [[np.nan]]], 2)
    for scale, cause in [(1e160, "overflow"), (1e-170, "underflow")]:
        with pytest.raises(ValueError, match=cause):
            choose(X * scale, 40)
    assert sorted(choose(X + 1.7e9, 3)[0][:, 0] - 1.7e9) == [0, 10, 20]


def test_robin_goes_on_as_min_max_when_very_many_rows_fail():
    X = np.random.default_rng(0).random((40_000, 2))
    found = robin(X, 4, centers=X[:1], max_lof=0.1, n_neighbors=3, random_state=0)[1]
    assert found.tolist() == min_max(X, 4, centers=X[:1])[1].tolist()
