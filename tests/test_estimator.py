"""The estimator conventions that need no scikit-learn."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ckmeans import KMeans

X = np.random.default_rng(0).random((50, 2))


def test_parameters_and_repr():
    model = KMeans(3).set_params(tol=0, init="random")
    assert repr(model) == "KMeans(init='random', n_clusters=3, tol=0)"
    assert KMeans(**model.get_params()).get_params() == model.get_params()
    with pytest.raises(ValueError, match="Invalid parameter 'k'"):
        model.set_params(tol=1, k=3)
    assert model.tol == 0


def test_a_subclass_with_keywords_and_an_inner_estimator():
    class Outer(KMeans):
        def __init__(self, inner=None, **others):
            super().__init__(**others)
            self.inner = inner

    model = Outer().set_params(inner__tol=0, inner=KMeans())
    assert model.get_params()["inner__tol"] == 0
    assert repr(model) == "Outer(inner=KMeans(tol=0))"


def test_a_pickle_holds_only_parameters_and_plain_arrays():
    model = KMeans(3, random_state=0).fit(X).set_output(transform="default")
    plain = (int, float, str, dict, np.ndarray, type(None))
    assert all(isinstance(value, plain) for value in model.__getstate__().values())
    copy = pickle.loads(pickle.dumps(model))
    assert vars(copy).keys() == vars(model).keys()
    assert_array_equal(copy.predict(X), model.labels_)


FORMAT_1 = {
    "_format_version": 1,
    "n_clusters": 2,
    "init": "k-means++",
    "n_init": "auto",
    "max_iter": 300,
    "tol": 1e-4,
    "refine": "auto",
    "metric": "euclidean",
    "max_samples": None,
    "n_threads": None,
    "random_state": 0,
    "verbose": 0,
    "callback": None,
    "algorithm": "lloyd",
    "copy_x": True,
    "cluster_centers_": np.array([[0.5], [4.5]]),
    "labels_": np.array([0, 0, 1, 1], np.int32),
    "cluster_sizes_": np.array([2, 2]),
    "inertia_": 1.0,
    "n_iter_": 2,
    "converged_": True,
    "n_features_in_": 1,
    "_metric": "euclidean",
}


def load(state):
    """Unpickle `state` as the class that pickles name."""
    model = pickle.loads(b"\x80\x02cckmeans.kmeans\nKMeans\n)\x81.")
    model.__setstate__(state)
    return model


def test_format_1_opens_whole():
    """This fails when a new parameter has no migration."""
    model = load(FORMAT_1)
    assert model.predict([[2], [3]]).tolist() == [0, 1]
    assert model.get_params()["random_state"] == 0
    assert vars(model).keys() == vars(KMeans(2).fit(X)).keys()


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="Upgrade ckmeans"):
        load({**FORMAT_1, "_format_version": 1000})


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_feature_names(library):
    frame = pytest.importorskip(library).DataFrame({"a": X[:, 0], "b": X[:, 1]})
    model = KMeans(3, random_state=0).fit(frame)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="must come in the same order"):
        model.predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match=r"missing: \['b'\]"):
        model.predict(frame[["a"]])
    with pytest.raises(ValueError, match=r"unknown: \['c'\]"):
        model.predict(type(frame)({"a": [1], "c": [1]}))
    with pytest.warns(UserWarning, match="X does not have valid feature names") as caught:
        model.predict(X)
    assert caught[0].filename == __file__

    output = model.set_output(transform=library).transform(frame)
    assert type(output) is type(frame)
    assert list(output.columns) == ["kmeans0", "kmeans1", "kmeans2"]

    assert not hasattr(model.fit(X), "feature_names_in_")
    with pytest.warns(UserWarning, match="fitted without feature names"):
        model.predict(frame)
