"""KMeans among scikit-learn's checks and meta-estimators."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

sklearn = pytest.importorskip("sklearn")

from sklearn import cluster, exceptions  # noqa: E402
from sklearn.base import clone, is_clusterer  # noqa: E402
from sklearn.datasets import load_digits  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402
from sklearn.utils import estimator_checks as checks  # noqa: E402

import ckmeans  # noqa: E402
from ckmeans import KMeans  # noqa: E402

X = np.random.default_rng(0).random((90, 3))


@pytest.mark.filterwarnings("ignore:Estimator .*KMeans does not inherit")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model", [KMeans(), KMeans(metric="cosine"), ckmeans.MiniBatchKMeans()], ids=repr
)
def test_check_estimator(model):
    """Weights and repeats draw different starts. scikit-learn's KMeans fails that too."""
    results = checks.check_estimator(model, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    failed.pop("check_sample_weight_equivalence_on_dense_data", None)
    failed.pop("check_sample_weight_equivalence_on_sparse_data", None)
    assert failed == {}
    assert sum(r["status"] == "passed" for r in results) > 45


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        checks.check_clustering,
        partial(checks.check_clustering, readonly_memmap=True),
        checks.check_clusterer_compute_labels_predict,
        checks.check_estimators_partial_fit_n_features,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_output_transform_pandas,
        checks.check_global_set_output_transform_polars,
    ],
)
@pytest.mark.parametrize("estimator", [KMeans, ckmeans.MiniBatchKMeans])
def test_checks_that_check_estimator_leaves_out(check, estimator):
    """All but check_dataframe_column_names_consistency, which matches scikit-learn's wording."""
    check(estimator.__name__, estimator())


@pytest.mark.filterwarnings("ignore:Estimator .*KMeans does not inherit")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore:.* seeds ended outside")
def test_check_estimator_on_seeded():
    """The checks pass a `y` of their own, which may have more classes than there are clusters."""
    results = checks.check_estimator(ckmeans.SeededKMeans(), on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    refused = {name for name, error in failed.items() if "classes, but n_clusters" in str(error)}
    assert failed.keys() - refused == set()


def test_the_same_fit_from_the_same_start():
    digits = load_digits().data + np.random.default_rng(0).random((1797, 64))
    for tol in (0, 1e-2):
        ours = KMeans(10, init=digits[:10], tol=tol).fit(digits)
        theirs = cluster.KMeans(10, init=digits[:10], tol=tol).fit(digits)
        assert ours.n_iter_ == theirs.n_iter_
        assert_array_equal(ours.labels_, theirs.labels_)
        assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, rtol=1e-12)


def test_its_exceptions_are_the_ones_raised():
    assert ckmeans.NotFittedError is exceptions.NotFittedError
    assert ckmeans.ConvergenceWarning is exceptions.ConvergenceWarning
    assert is_clusterer(KMeans())


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), KMeans(random_state=0))
    pipeline.set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"kmeans__n_clusters": [1, 4]}, cv=3).fit(X)
    assert list(search.transform(X).columns) == [f"kmeans{j}" for j in range(4)]
    assert "KMeans" in search._repr_html_()


def test_metadata_routing():
    weights = np.arange(90.0)
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        KMeans().set_fit_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=True):
        model = KMeans(3, random_state=0)
        with pytest.raises(exceptions.UnsetMetadataPassedError):
            make_pipeline(model).fit(X, sample_weight=weights)
        model.set_fit_request(sample_weight="mass").set_score_request(sample_weight=False)
        search = GridSearchCV(model, {"n_clusters": [3]}, cv=2).fit(X, mass=weights)
        pipeline = make_pipeline(clone(model))
        labels = pipeline.fit_predict(X, mass=weights)
    expected = model.fit(X, sample_weight=weights)
    assert search.best_estimator_.inertia_ == pipeline[0].inertia_ == expected.inertia_
    assert_array_equal(labels, expected.labels_)
