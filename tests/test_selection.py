import numpy as np
import pytest
import samples
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ckmeans import KMeans, choose_k, metrics

METHODS = ["silhouette", "calinski-harabasz", "elbow", "gap"]


def blobs(n, d=4, k=4, seed=0):
    rng = np.random.default_rng(seed)
    return 10 * np.eye(d)[np.arange(n) % k] + rng.standard_normal((n, d))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("method", METHODS)
def test_four_blobs(method, form, metric):
    X = form(blobs(400))
    found = choose_k(X, range(1, 8), method=method, metric=metric, random_state=0)
    assert (found.k, found.method, found.n_sampled) == (4, method, None)
    assert found.ks.tolist() == list(range(1, 8))
    assert found.model.inertia_ == found.inertias[3]
    assert_array_equal(found.model.labels_, KMeans(4, metric=metric, random_state=0).fit_predict(X))
    undefined = {"gap": [], "elbow": [1, 7]}.get(method, [1])
    assert found.ks[np.isnan(found.scores)].tolist() == undefined


@pytest.mark.parametrize("method", METHODS[:2])
def test_scores_are_the_metrics(method):
    X = samples.clustered(np.random.default_rng(0), 300, 3)
    score = getattr(metrics, f"{method.replace('-', '_')}_score")
    expected = [score(X, KMeans(k, random_state=1).fit_predict(X)) for k in (2, 5, 9)]
    assert_allclose(choose_k(X, [9, 2, 5, 2], method=method, random_state=1).scores, expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", ["square", "ball", "diagonal", "point"])
def test_the_gap_can_answer_one(shape, seed):
    rng = np.random.default_rng(seed)
    X = {
        "square": rng.random((300, 10)),
        "ball": rng.standard_normal((300, 2)),
        "diagonal": rng.standard_normal((300, 1)) + 0.1 * rng.standard_normal((300, 3)) + 1e9,
        "point": np.ones((300, 2)),
    }[shape]
    assert choose_k(X, range(1, 5), method="gap", random_state=seed).k == 1


def test_rows_of_zeros_do_not_count_in_the_variance_ratio():
    X = blobs(200)
    padded = np.r_[X, np.zeros((50, 4))]
    found = choose_k(padded, [4], method="calinski-harabasz", metric="cosine", random_state=0)
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    assert_allclose(found.scores, metrics.calinski_harabasz_score(unit, found.model.labels_[:200]))


def test_the_gap_goes_on_past_an_early_dip():
    grid = np.mgrid[:3, :3].reshape(2, -1).T
    X = np.repeat(grid, 30, axis=0) + 0.05 * np.random.default_rng(0).standard_normal((270, 2))
    found = choose_k(X, method="gap", random_state=0)
    assert found.scores[0] > found.scores[1] - found.errors[1]
    assert found.k == 9


def test_the_gap_samples_rows_and_folds_columns():
    found = choose_k(blobs(2500, 300, 3), range(2, 5), method="gap", random_state=0, max_iter=5)
    assert (found.k, found.n_sampled) == (3, 2000)
    assert (found.errors > 0).all()


def test_the_sampled_silhouette_sees_a_tiny_cluster():
    X = np.r_[blobs(15_000, k=2), 1000 + blobs(3, k=1)]
    found = choose_k(X, [2, 3], random_state=0)
    assert 5000 < found.n_sampled < 5100
    exact = [metrics.silhouette_score(X, KMeans(k, random_state=0).fit_predict(X)) for k in (2, 3)]
    assert_allclose(found.scores, exact, atol=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_more_clusters_than_distinct_rows(method):
    found = choose_k([[0], [0], [0], [5], [5], [11], [11]], range(2, 11), method=method)
    assert found.ks[-1] == 7
    assert found.k in (2, 3)
    assert np.isnan(found.scores[2:]).all()


@pytest.mark.parametrize("method", METHODS)
def test_same_bits_everywhere(method, configure):
    X = samples.clustered(np.random.default_rng(0), 300, 5)
    first = choose_k(X, range(1, 5), method=method, random_state=0, n_threads=1)
    configure("portable")
    second = choose_k(X, range(1, 5), method=method, random_state=0, n_threads=7)
    assert_array_equal(first.scores, second.scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ks": 5}, "ks must list"),
        ({"ks": []}, "ks has no number"),
        ({"ks": [0, 1]}, "Each of ks must be at least 1"),
        ({"ks": [1]}, "has no score for any"),
        ({"ks": [2, 3], "method": "elbow"}, "has no score for any"),
        ({"method": "bic"}, "method must be one of"),
        ({"n_clusters": 3}, "as ks"),
    ],
)
def test_refusals(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        choose_k(blobs(50), **options)
