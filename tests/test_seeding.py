"""The starts draw from the distributions that they claim."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_array_equal
from scipy.stats import chisquare

from ckmeans import KMeans, kmeans_plusplus


def exact_distribution(X, weights, k, trials):
    """Enumerate greedy k-means++: the probability of each sequence of rows."""
    D = reference.squared_distances(X, X)
    sequences = {(i,): w / weights.sum() for i, w in enumerate(weights) if w}
    for _ in range(k - 1):
        longer = Counter()
        for chosen, probability in sequences.items():
            mass = D[list(chosen)].min(axis=0)
            p = weights * mass / (weights @ mass)
            potentials = np.minimum(mass, D) @ weights
            for draws in product(np.flatnonzero(p), repeat=trials):
                best = min(draws, key=potentials.__getitem__)
                longer[(*chosen, best)] += probability * p[list(draws)].prod()
        sequences = longer
    return sequences


@pytest.mark.parametrize("trials", [1, 2])
def test_kmeans_plusplus_has_the_exact_distribution(trials):
    """From the third centre on, candidates are drawn ahead and accepted by rejection."""
    X = np.array([[0, 0], [1, 2], [4, 1], [5, 3], [2, 6], [7, 7], [3, 3]])
    weights = np.array([1, 2, 1, 3, 1, 2, 0])
    runs = 20_000
    common = {"sample_weight": weights, "n_local_trials": trials}
    seen = Counter(
        tuple(kmeans_plusplus(X, 4, random_state=seed, **common)[1]) for seed in range(runs)
    )
    expected = exact_distribution(X, weights, 4, trials)
    assert seen.keys() <= expected.keys()
    often = [sequence for sequence, p in expected.items() if p * runs >= 10]
    counts, shares = [seen[s] for s in often], [expected[s] * runs for s in often]
    test = chisquare([*counts, runs - sum(counts)], [*shares, runs - sum(shares)])
    assert test.pvalue > 1e-3


def test_the_first_center_is_drawn_by_weight_across_many_rows():
    X = np.arange(1000)[:, None]
    weights = np.arange(1000) // 100
    rows = [kmeans_plusplus(X, 1, sample_weight=weights, random_state=s)[1][0] for s in range(4500)]
    counts = np.bincount(weights[rows])
    assert counts[0] == 0
    assert chisquare(counts[1:], 100 * np.arange(1, 10)).pvalue > 1e-3


def test_with_very_many_trials_each_center_is_the_best_row(each_path):
    X = samples.uniform(np.random.default_rng(0), 70, 3)
    D = reference.squared_distances(X, X)
    _, rows = kmeans_plusplus(X, 5, n_local_trials=3000, random_state=0)
    for j in range(1, 5):
        potentials = np.minimum(D[rows[:j]].min(axis=0), D).sum(axis=1)
        assert rows[j] == potentials.argmin()


@pytest.mark.parametrize("seed", range(60))
def test_rows_are_distinct_and_weighted(seed):
    X, start, weights = samples.problem(seed)
    usable = np.arange(len(X)) if weights is None else np.flatnonzero(weights)
    k = len(start)
    centers, rows = kmeans_plusplus(X, k, sample_weight=weights, random_state=seed)
    assert_array_equal(centers, X[rows].astype(centers.dtype))
    assert {*rows} <= {*usable}
    assert len({*rows}) == min(k, len(usable))
    assert len(np.unique(centers, axis=0)) == min(
        k, len(np.unique(X[usable].astype(float), axis=0))
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_small_groups_get_centers_when_seeding_from_a_sample(seed, weighted):
    """Lloyd could not mend a miss. Some groups lie in the middle, so the mean is no guide."""
    rng = np.random.default_rng(seed)
    places = np.array([[-9, 0], [9, 0], [0, 0], [0, 1], [1, 0], [0, 500]]) * 1e4
    sizes = [30_000, 30_000, 1, 3, 10, 2]
    X = np.repeat(places, sizes, axis=0) + rng.standard_normal((sum(sizes), 2))
    weights = rng.random(len(X)) + 0.1 if weighted else None
    model = KMeans(6, max_iter=1, random_state=seed).fit(X, sample_weight=weights)
    assert sorted(model.cluster_sizes_) == sorted(sizes)


def test_a_sample_holds_no_row_of_weight_zero():
    X = np.random.default_rng(0).random((20_000, 2))
    X[::2] += 1e6
    model = KMeans(9, max_iter=1, random_state=0).fit(X, sample_weight=np.arange(20_000) % 2)
    assert model.cluster_centers_.max() < 1


def test_a_sample_finds_every_one_of_few_distinct_rows():
    X = np.repeat([[0.1], [0.7], [1.3], [2]], [30_000, 1, 9000, 2], axis=0)
    model = KMeans(4, random_state=0).fit(X)
    assert (model.inertia_, model.n_iter_) == (0, 1)


def test_random_starts_are_uniform_over_pairs_of_rows():
    """Of the six pairs of a flat rectangle's corners, the two short sides get stuck."""
    X = [[0, 0], [0, 1], [4, 0], [4, 1]]
    ends = Counter(
        KMeans(2, init="random", n_init=1, random_state=seed).fit(X).inertia_
        for seed in range(3000)
    )
    assert chisquare([ends[1], ends[16]], [2000, 1000]).pvalue > 1e-3
