import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_array_equal

from ckmeans import assign


def check(X, centers, counts):
    squares = reference.squared_distances(X, centers)
    order = np.argsort(squares, axis=1, kind="stable")
    labels, distances = assign(X, centers)
    assert (labels.dtype, distances.dtype) == (np.int32, np.float64)
    assert_array_equal(labels, order[:, 0])
    assert_array_equal(distances, squares.min(axis=1))
    for count in counts:
        labels, distances = assign(X, centers, n_nearest=count)
        assert_array_equal(labels, order[:, :count])
        assert_array_equal(distances, np.take_along_axis(squares, order[:, :count], axis=1))


@pytest.mark.parametrize("seed", range(60))
def test_random_problems(seed, each_path):
    X, centers, _ = samples.problem(1000 + seed)
    check(X, centers, {1, min(3, len(centers)), len(centers)})


@pytest.mark.parametrize("kind", [samples.clustered, samples.ties])
def test_more_centers_than_a_chunk(kind, each_path):
    X = kind(np.random.default_rng(0), 5200, 6)
    check(X[:200], X[200:], [7, 1500])


@pytest.mark.parametrize("kind", samples.KINDS)
def test_lists_of_every_length(kind, each_path):
    X = kind(np.random.default_rng(0), 250, 20)
    check(X[:130], X[130:], [2, 20, 32, 33, 80, 81])


@pytest.mark.parametrize("n_distinct", [1, 2, 9])
def test_copies_of_a_center_never_win(n_distinct, each_path):
    rng = np.random.default_rng(0)
    X = samples.clustered(rng, 3000, 3)
    check(X, X[rng.integers(n_distinct, size=50)], [2])


@pytest.mark.parametrize("far", [1e9, 1e14, 1e15, 1e16, 1e30, 1e100])
def test_rows_and_centers_beyond_the_screens_range(far, each_path):
    X = samples.clustered(np.random.default_rng(0), 300, 5)
    X[::30] *= far
    check(X, X[:40] * 0.999, [2])
    check(X, X[1:20], [2])


@pytest.mark.parametrize("d", [2, 4, 64, 128, 129, 1024])
def test_rows_at_the_limits_of_the_int8_sums(d, each_path):
    """Equal magnitudes, and pairs of spikes, give the largest dot products."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (30, d))
    spikes = np.repeat(np.eye(d // 2 + 1), 2, axis=1)[:30, :d]
    half = np.r_[signs, spikes, np.ones((1, d))]
    check(np.r_[half, -half] * 1.01, np.r_[half, -half], [2])
