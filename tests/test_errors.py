"""Bad input gets an error that names the argument and the cause, and changes nothing."""

import pickle

import numpy as np
import pytest
import scipy.sparse

import ckmeans
from ckmeans import KMeans, assign, kmeans_plusplus

X = np.random.default_rng(0).random((200, 10))
FITTED = KMeans(3, random_state=0).fit(X)

CALLS = {
    "k-means++": KMeans(3).fit,
    "one cluster": KMeans(1, init=X[:1], tol=0).fit,
    "random": KMeans(3, init="random").fit,
    "random-partition": KMeans(3, init="random-partition").fit,
    "callable": KMeans(3, init=lambda X, k, random_state: X[130:133]).fit,
    "weightless": lambda X: KMeans(3).fit(X, sample_weight=np.arange(200) < 9),
    "predict": FITTED.predict,
    "transform": FITTED.transform,
    "score": FITTED.score,
    "score_samples": FITTED.score_samples,
    "kmeans_plusplus": lambda X: kmeans_plusplus(X, 1),
    "assign": lambda bad: assign(bad, X[:5], n_nearest=2),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_values_that_are_not_finite(value, word, dtype, call, each_path):
    bad = X.astype(dtype)
    bad[131, 9] = bad[170, 2] = value
    with pytest.raises(ValueError, match=f"X contains {word} at row 131, column 9"):
        CALLS[call](bad)


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (np.empty((0, 3)), ValueError, "X is empty"),
        (np.empty((3, 0)), ValueError, "X is empty"),
        ([1, 2, 3], ValueError, "X must be 2-D"),
        (np.ones((3, 3, 3)), ValueError, "X must be 2-D"),
        (None, ValueError, "X must be 2-D"),
        ([[1, 2], [3]], ValueError, "X cannot be read"),
        ([[1j], [2]], ValueError, "Complex"),
        (np.array([["1"], ["2"]]), ValueError, "not text"),
        ([[0, 1], [2, "a"]], ValueError, "'a' at row 1, column 1"),
        (np.array([[1], [np.complex128(1j)]], object), ValueError, "at row 1, column 0"),
        (np.array([[1], [np.datetime64(1, "s")]], object), ValueError, "at row 1, column 0"),
        ([[1], [{}]], TypeError, "at row 1, column 0"),
        (list(np.ma.masked_equal([[1, 2], [3, 4]], 3)), ValueError, "masked value at row 1"),
        (np.array([[1, 2], [3, "4"]], object), ValueError, "'4' at row 1, column 1"),
        ([[1], [None]], ValueError, "NaN at row 1, column 0"),
        (
            np.ma.masked_equal([[1, 2], [3, 4]], 3),
            ValueError,
            "masked value at row 1, column 0",
        ),
        (scipy.sparse.csr_array((0, 3)), ValueError, "X is empty"),
    ],
)
def test_bad_x(bad, error, message):
    with pytest.raises(error, match=message):
        KMeans(1).fit(bad)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1], "-1 at row 1"),
        ([1, 1, np.nan], "nan at row 2"),
        ([np.inf, 1, 1], "inf at row 0"),
        ([0, 0, 0], "Every sample_weight is zero"),
        ([1, 1], r"sample_weight must have shape \(3,\)"),
        ([[1], [1], [1]], r"sample_weight must have shape \(3,\)"),
        (np.ma.masked_equal([1, 2, 3], 2), "masked value at row 1"),
        ([1e308] * 3, "sample_weight is too large"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        KMeans(1).fit(9 * X[:3], sample_weight=weights)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("n_clusters", 0, ValueError),
        ("n_clusters", 201, ValueError),
        ("n_clusters", 2.0, TypeError),
        ("n_clusters", True, TypeError),
        ("init", "kmeans++", ValueError),
        ("init", None, ValueError),
        ("init", X[:2], ValueError),
        ("init", X[:8, :3], ValueError),
        ("init", X[:8] * np.nan, ValueError),
        ("init", X[:8] * 1e60, ValueError),
        ("init", lambda X, k, random_state: X[:2], ValueError),
        ("n_init", 0, ValueError),
        ("n_init", "many", ValueError),
        ("max_iter", 0, ValueError),
        ("tol", -1, ValueError),
        ("tol", np.nan, ValueError),
        ("tol", "0", TypeError),
        ("n_threads", -1, ValueError),
        ("n_threads", 10**6, ValueError),
        ("random_state", -1, ValueError),
        ("random_state", 0.5, TypeError),
        ("verbose", "yes", TypeError),
        ("callback", 3, TypeError),
        ("algorithm", "full", ValueError),
        ("copy_x", "no", ValueError),
    ],
)
def test_bad_parameters(name, value, error):
    with pytest.raises(error, match=name):
        KMeans(**{name: value}).fit(X.astype("f4"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FITTED.predict(X[:, :4]), "X has 4 features, but KMeans is expecting 10"),
        (lambda: assign(X, X[:3, :4]), "centers has shape .* but X has 10 features"),
        (lambda: assign(X, X[:3], n_nearest=4), "n_nearest must be at most 3"),
        (lambda: assign(X, X[:3] * np.inf), "centers contains infinity at row 0"),
        (lambda: kmeans_plusplus(X, 2, x_squared_norms=[1]), "x_squared_norms"),
        (lambda: kmeans_plusplus(X, 2, n_local_trials=0), "n_local_trials"),
        (lambda: KMeans.from_centers(X[:3], n_clusters=4), "n_clusters is 4"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("method", ["predict", "transform", "score", "score_samples"])
def test_use_before_fit(method):
    with pytest.raises(ckmeans.NotFittedError):
        getattr(KMeans(), method)(X)


def interrupt(*args, **kwargs):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("params", "data", "error"),
    [
        ({}, X[:, :2] * np.nan, ValueError),
        ({}, np.ones((9, 2)), UserWarning),  # warnings are errors here
        ({"callback": interrupt}, X[:, :2], KeyboardInterrupt),
        ({"init": interrupt}, X[:, :2], KeyboardInterrupt),
    ],
)
def test_a_failed_fit_leaves_the_estimator_as_it_was(params, data, error):
    for model in (KMeans(3), KMeans(3).fit(X)):
        before = pickle.dumps(model.set_params(**params))
        with pytest.raises(error):
            model.fit(data)
        assert pickle.dumps(model) == before
