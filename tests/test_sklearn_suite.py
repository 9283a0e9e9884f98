"""Runs the installed scikit-learn's own k-means tests against ckmeans' classes."""

import inspect

import pytest

import ckmeans

suite = pytest.importorskip("sklearn.cluster.tests.test_k_means")

PRIVATE = "uses scikit-learn's private names"
WORDING = "matches scikit-learn's wording"

EXCEPTIONS = {
    "test_euclidean_distance": PRIVATE,
    "test_inertia": PRIVATE,
    "test_is_same_clustering": PRIVATE,
    "test_kmeans_init_auto_with_initial_centroids": PRIVATE,
    "test_minibatch_kmeans_init_size": PRIVATE,
    "test_minibatch_reassign": PRIVATE,
    "test_minibatch_update_consistency": PRIVATE,
    "test_n_init_auto": PRIVATE,
    "test_relocate_empty_clusters": PRIVATE,
    "test_sample_weight_init": PRIVATE,
    "test_sample_weight_zero": PRIVATE,
    "test_kmeans_plusplus_wrong_params": WORDING,
    "test_kmeans_verbose": WORDING,
    "test_kmeans_warns_less_centers_than_unique_points": WORDING,
    "test_minibatch_declared_convergence": WORDING,
    "test_relocating_with_duplicates": WORDING,
    "test_warning_elkan_1_cluster": f"{WORDING}, in a warning that ckmeans has no cause for",
    "test_warning_n_init_precomputed_centers": WORDING,
    "test_wrong_params": WORDING,
}


@pytest.fixture(autouse=True)
def use_ckmeans(request, monkeypatch):
    arguments = getattr(getattr(request.node, "callspec", None), "params", {})
    if reason := EXCEPTIONS.get(request.node.originalname):
        pytest.skip(reason)
    for name, value in arguments.items():
        if value is suite.KMeans or value is suite.MiniBatchKMeans:
            monkeypatch.setitem(arguments, name, getattr(ckmeans, value.__name__))
    for name in ("KMeans", "MiniBatchKMeans", "k_means", "kmeans_plusplus"):
        monkeypatch.setattr(suite, name, getattr(ckmeans, name))


@pytest.fixture(params=[42])
def global_random_seed(request):
    """The seed that scikit-learn runs them with."""
    return request.param


@pytest.fixture(params=["float32", "float64"])
def global_dtype(request):
    return request.param


globals().update(
    (name, test) for name, test in inspect.getmembers(suite) if name.startswith("test_")
)
