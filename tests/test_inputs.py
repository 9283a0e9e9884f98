"""Every dtype, layout and container gives what the same numbers give as a plain array."""

import numpy as np
import pytest
import samples
from numpy.testing import assert_array_equal

from ckmeans import KMeans, assign, kmeans_plusplus


def assert_same_fit(X, plain, **fit_params):
    found, expected = (KMeans(5, random_state=0).fit(data, **fit_params) for data in (X, plain))
    assert found.cluster_centers_.dtype == plain.dtype
    assert_array_equal(found.cluster_centers_, expected.cluster_centers_)
    assert_array_equal(found.predict(X), expected.labels_)
    assert found.inertia_ == expected.inertia_


@pytest.mark.parametrize("d", [3, 41])
@pytest.mark.parametrize("layout", samples.LAYOUTS)
@pytest.mark.parametrize("dtype", samples.DTYPES)
def test_arrays(dtype, layout, d):
    X = samples.of_dtype(np.random.default_rng(0), 300, d, dtype)
    view = samples.LAYOUTS[layout](X)
    assert_same_fit(view, X.astype("f4" if dtype in ("f2", "f4") else "f8"))
    assert_array_equal(view, X)


@pytest.mark.parametrize("d", [1, 16])
def test_every_float16(d):
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    X = np.repeat(values[np.isfinite(values)][:, None], d, axis=1)
    assert_array_equal(assign(X, np.ones((1, d)))[1], d * (X[:, 0].astype(float) - 1) ** 2)


@pytest.mark.parametrize("dtype", samples.DTYPES)
def test_weights_of_any_dtype_and_stride(dtype):
    rng = np.random.default_rng(0)
    X, weights = rng.random((300, 2)), rng.integers(4, size=600).astype(dtype)[::2]
    found = KMeans(5, random_state=0).fit(X, sample_weight=weights)
    expected = KMeans(5, random_state=0).fit(X, sample_weight=weights.astype(float).tolist())
    assert found.inertia_ == expected.inertia_


X = np.random.default_rng(0).integers(256, size=(500, 3)).astype(float)
CONTAINERS = {
    "list": X.tolist,
    "objects": lambda: X.astype(object),
    "long double": lambda: X.astype(np.longdouble),
    "masked, but nowhere": lambda: np.ma.masked_invalid(X),
    "memoryview": lambda: memoryview(X),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(container):
    assert_same_fit(CONTAINERS[container](), X)


def assert_same_start(X, plain):
    def init(X, k, random_state):
        farthest = ((X - X[0]) ** 2).sum(axis=1).argsort()[-k:]
        drawn = X[random_state.choice(len(X), k), :] + kmeans_plusplus(X, k, random_state=0)[0]
        return (drawn + X[farthest] + X[-k:] + X.mean(axis=0) + X[0, 1] + X[[0], [2]]) / 7

    found, expected = (KMeans(5, init=init, max_iter=1, random_state=0).fit(x) for x in (X, plain))
    assert_array_equal(found.cluster_centers_, expected.cluster_centers_)


def test_a_callable_start_sees_integers_as_floats():
    assert_same_start(X.astype(np.uint8), X)


@pytest.mark.parametrize("dtype", ["f8", "u1"])
def test_a_callable_start_cannot_write_to_x(dtype):
    with pytest.raises(ValueError, match="read-only"):
        KMeans(2, init=lambda X, k, random_state: X.__iadd__(1)).fit(X.astype(dtype))


def test_an_hdf5_array_is_not_loaded(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "X.h5", "w") as file:
        dataset = file.create_dataset("X", data=X)
        with pytest.raises(TypeError, match=r"(?s)HDF5.*dask\.array\.from_array\(X\)"):
            KMeans(2).fit(dataset)


def test_a_zarr_array_is_not_loaded():
    with pytest.raises(TypeError, match=r"(?s)Zarr.*dask\.array\.from_array\(X\)"):
        KMeans(2).fit(pytest.importorskip("zarr").array(X))
