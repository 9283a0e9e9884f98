"""The search past Lloyd's local minimum, and the exact solution for one feature."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ckmeans import KMeans, SeededKMeans, k_means, metrics

NODES = np.mgrid[:7, :7].reshape(2, -1).T
GRID = (NODES[:, None] + 0.1 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])).reshape(-1, 2)


def bits(model):
    return model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_grid_is_solved_for_every_seed(form):
    found = [KMeans(49, random_state=seed).fit(form(GRID)).inertia_ for seed in range(100)]
    assert_allclose(found, 3.92)


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("seed", range(120))
def test_it_ends_on_a_fixed_point_that_is_no_worse(seed, configure):
    if seed % 3:
        X, start, weights = samples.problem(seed)
        given = X
    else:
        given, X, start, weights = samples.sparse_problem(seed)
    metric = "cosine" if seed % 4 == 0 and X[0].any() else "euclidean"

    def fit(**params):
        params = {"metric": metric, "tol": 0, "random_state": seed, **params}
        return KMeans(min(len(start), 20), **params).fit(given, sample_weight=weights)

    plain, model = fit(refine=False), fit(n_threads=1)
    assert model.inertia_ <= plain.inertia_
    assert (model.n_iter_, model.converged_) == (plain.n_iter_, plain.converged_)
    assert_array_equal(model.predict(given), model.labels_)
    assert model.inertia_ == -model.score(given, sample_weight=weights)
    assert_array_equal(model.cluster_sizes_, np.bincount(model.labels_, minlength=model.n_clusters))
    assert fit(init=model.cluster_centers_).inertia_ == pytest.approx(model.inertia_, abs=1e-9)
    configure("portable", "plain" if seed % 2 else None)
    assert bits(fit(n_threads=7)) == bits(model)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_search_on_a_sample_finds_every_cluster(weighted, metric):
    rng = np.random.default_rng(0)
    true = 10 * np.eye(6)
    X = true[rng.choice(6, 60_000, p=[0.6, 0.3, 0.09, 0.005, 0.004, 0.001])]
    X += 0.1 * rng.standard_normal(X.shape)
    stuck = true[[0, 0, 0, 1, 1, 2]] + 0.01 * rng.random((6, 6))
    model = KMeans(6, init=stuck, max_iter=1, refine=True, metric=metric, random_state=0)
    model.fit(X, sample_weight=rng.integers(3, size=60_000) if weighted else None)
    assert metrics.centroid_index(true, model.cluster_centers_) == 0
    assert (model.n_iter_, model.converged_) == (1, True)


def test_when_auto_refines():
    def refines(**params):
        model = KMeans(49, **{"n_init": 1, "random_state": 0, **params})
        return model.fit(X).inertia_ < model.set_params(refine=False).fit(X).inertia_

    X = np.random.default_rng(0).random((2000, 2))
    assert refines()
    assert refines(max_samples=1500, callback=lambda step: None)
    for params in [{"init": X[:49]}, {"init": "random"}, {"init": "min-max"}, {"max_iter": 2}]:
        assert not refines(**params)
        assert refines(**params, refine=True)
    assert not refines(refine=True, callback=lambda step: True)
    assert not refines(refine=0)
    assert k_means(X, 49, random_state=0)[2] < k_means(X, 49, random_state=0, refine=False)[2]

    steps = []
    model = SeededKMeans(49, fill="k-means++", callback=steps.append).fit(X)
    assert model.inertia_ == steps[-1].inertia


def test_more_effort_finds_more():
    X = np.random.default_rng(0).random((1000, 3))
    means = [
        np.mean([KMeans(30, refine=effort, random_state=seed).fit(X).inertia_ for seed in range(8)])
        for effort in (0, 0.1, 1, 10)
    ]
    assert (np.diff(means) < 0).all()


@pytest.mark.parametrize("refine", [-1, np.nan, "yes", None])
def test_bad_values(refine):
    with pytest.raises((ValueError, TypeError), match="refine"):
        KMeans(2, refine=refine).fit(GRID)


def exact_inertia(values, weights, labels):
    total = Fraction()
    for j in set(labels):
        x, w = ([Fraction(v) for v in array[labels == j].tolist()] for array in (values, weights))
        if sum(w):
            mean = np.dot(x, w) / sum(w)
            total += np.dot([(v - mean) ** 2 for v in x], w)
    return total


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("seed", range(150))
def test_one_feature_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 11)
    k = rng.integers(2, n)
    values = np.sort(samples.pick(rng, samples.KINDS)(rng, n, 1)[:, 0])
    weights = samples.pick(
        rng, [np.ones(n), 10 ** rng.uniform(-6, 6, n), np.arange(1.0, n + 1) % 3]
    )
    order = rng.permutation(n)
    form = samples.pick(rng, [np.asarray, sparse.csr_array])
    model = KMeans(k, init="random", n_init=1, refine=True, random_state=seed)
    labels = model.fit_predict(form(values[order, None]), sample_weight=weights[order])
    best = min(
        exact_inertia(values, weights, np.searchsorted(cuts, np.arange(n), "right"))
        for cuts in itertools.combinations(range(1, n), k - 1)
    )
    assert exact_inertia(values[order], weights[order], labels) <= best * (1 + Fraction(1, 10**9))


def least_inertia(values, k):
    """The textbook dynamic program."""
    x = np.sort(values)
    costs = np.full((len(x) + 1, len(x) + 1), np.inf)
    for i in range(len(x)):
        run = x[i:] - x[i]
        costs[i, i + 1 :] = np.cumsum(run**2) - np.cumsum(run) ** 2 / np.arange(1, len(run) + 1)
    least = costs[0]
    for _ in range(k - 1):
        least = (least[:, None] + costs).min(axis=0)
    return least[-1]


@pytest.mark.parametrize("k", [2, 7, 60, 199, 299])
@pytest.mark.parametrize("kind", ["evenly", "uniform", "heavy_tails", "far_groups", "sentinels"])
def test_one_feature_equals_the_textbook_program(kind, k):
    """Evenly spaced values tie for many k at one price."""
    rng = np.random.default_rng(k)
    X = np.arange(300.0)[:, None] if kind == "evenly" else getattr(samples, kind)(rng, 300, 1)
    assert KMeans(k, random_state=0).fit(X).inertia_ == pytest.approx(least_inertia(X[:, 0], k))


def test_one_feature_with_too_many_values_for_that():
    X = np.random.default_rng(0).lognormal(size=(110_000, 1))
    found = [KMeans(12, random_state=seed).fit(X) for seed in range(3)]
    # Rounding leaves few enough values, and costs next to nothing.
    best = KMeans(12, random_state=0).fit(X.round(3)).cluster_centers_
    assert max(model.inertia_ for model in found) < 1.00001 * reference.nearest(X, best)[1].sum()
