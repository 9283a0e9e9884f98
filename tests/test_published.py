"""Published examples, on the data of benchmarks/published.py."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from ckmeans import KMeans, choose_k, metrics


@pytest.fixture
def published(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return import_module("published")


def test_four_stores(published):
    X = published.STORES
    assert [KMeans(2, init=X[rows]).fit(X).inertia_ for rows in ([0, 2], [0, 1])] == [1, 16]
    assert choose_k(X, method="elbow", random_state=0).inertias.tolist() == [17, 1, 0.5, 0]


@pytest.mark.parametrize(("start", "p"), [("random", 1 / 3), ("k-means++", 1 / 34), ("default", 0)])
def test_how_often_the_stores_get_stuck(start, p, published):
    runs = 6000
    share = np.mean(published.inertias(published.STORES, 2, start, runs) == 16)
    assert abs(share - p) <= 3 * np.sqrt(p * (1 - p) / runs)


def test_three_gaussians(published):
    model = KMeans(3, random_state=0).fit(published.around(published.GAUSSIANS, 500, 2**0.5))
    assert model.transform(published.GAUSSIANS).min(axis=1).max() < 0.2


def test_eight_clusters(published):
    X = published.around(published.EIGHT, 90, 1.1)
    stuck = published.stuck_shares(X, 8, 200)
    assert stuck["default"] < 0.01
    assert 0.25 < stuck["k-means++"] < stuck["random"]
    pairs = np.repeat(16 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), 2, 0) + [[0, 0], [5, 1]] * 4
    for rows in (X, published.around(pairs, 90, 1.1)):
        assert choose_k(rows, range(1, 13), method="elbow", random_state=0).k == 8


def test_the_least_inertia_cuts_across_two_strips(published):
    X, classes = published.strips()
    model = KMeans(2, random_state=0).fit(X)
    assert metrics.clustering_accuracy(classes, model.labels_) < 0.55
    assert model.inertia_ < sum(X[classes == j].var(axis=0).sum() * 300 for j in (0, 1))
