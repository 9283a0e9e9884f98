"""Every dtype, layout and container gives what the same numbers give as a plain array."""

import numpy as np
import pytest
import samples
from numpy.testing import assert_array_equal

from ckmeans import KMeans, assign

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")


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


X = np.random.default_rng(0).integers(100, size=(500, 3)).astype(float)
NAMES = ["a", "b", "c"]
FRAME = pd.DataFrame(X, columns=NAMES)


def polars_in_chunks(frame):
    """Each column is cut in other places."""
    columns = [
        pl.concat([series[:cut], series[cut:cut], series[cut:400], series[400:]], rechunk=False)
        for series, cut in zip(frame, (1, 77, 300), strict=True)
    ]
    return pl.DataFrame(columns)


def arrow_in_chunks():
    frame = FRAME.astype("int32[pyarrow]")
    return pd.concat([frame[:77], frame[77:]])


CONTAINERS = {
    "list": X.tolist,
    "objects": lambda: X.astype(object),
    "long double": lambda: X.astype(np.longdouble),
    "masked, but nowhere": lambda: np.ma.masked_invalid(X),
    "memoryview": lambda: memoryview(X),
    "pandas": lambda: FRAME,
    "pandas, mixed": lambda: FRAME.astype({"a": "u1", "b": "f4"}),
    "pandas, nullable": lambda: FRAME.astype({"a": "Int64", "b": "Float32"}),
    "pandas, categories": lambda: FRAME.astype({"a": "category"}),
    "pandas, Arrow": arrow_in_chunks,
    "polars": lambda: pl.DataFrame(X, NAMES).cast({"a": pl.Int16}),
    "polars, chunked": lambda: polars_in_chunks(pl.DataFrame(X, NAMES)),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(container):
    assert_same_fit(CONTAINERS[container](), X)


def test_a_wide_frame_that_is_seeded_from_a_sample():
    wide = np.random.default_rng(0).integers(100, size=(9000, 21)).astype(float)
    frame = pl.DataFrame(wide).cast({"column_3": pl.Int8, "column_17": pl.Float32})
    assert_same_fit(pl.concat([frame[:5000], frame[5000:]], rechunk=False), wide)


def test_frames_of_float32_give_float32():
    assert_same_fit(FRAME.astype({"a": "f2", "b": "f4", "c": "f4"}), X.astype("f4"))


def test_repeated_column_names():
    assert_same_fit(FRAME.set_axis(["a", "a", "b"], axis=1), X)


@pytest.mark.parametrize("container", ["pandas, mixed", "polars, chunked"])
def test_a_callable_start_indexes_frames_as_arrays(container):
    def init(X, k, random_state):
        return (X[random_state.choice(len(X), k)] + X[-k:] + X.mean(axis=0) + X[0, 1]) / 3

    found, expected = (
        KMeans(5, init=init, random_state=0).fit(data) for data in (CONTAINERS[container](), X)
    )
    assert_array_equal(found.cluster_centers_, expected.cluster_centers_)


def test_a_callable_start_cannot_write_to_x():
    with pytest.raises(ValueError, match="read-only"):
        KMeans(2, init=lambda X, k, random_state: X.fill(0)).fit(X.copy())


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"a": [1, 2, 3], "b": [1, 2, None]}),
        pd.DataFrame({"a": [1, 2, 3], "b": pd.array([1, 2, None], "Int64")}),
        pd.DataFrame({"a": [1, 2, 3], "b": pd.array([True, False, None], "boolean")}),
        pd.DataFrame({"a": [1, 2, 3], "b": pd.array([1, 2, None], "int8[pyarrow]")}),
        pl.DataFrame({"a": [1, 2, 3], "b": [1, 2, None]}),
        pl.DataFrame({"a": [1, 2, 3], "b": [True, False, None]}),
    ],
)
def test_missing_values_in_frames_are_located(frame):
    with pytest.raises(ValueError, match=r"NaN at row 2, column 1 \('b'\)"):
        KMeans(2).fit(frame)


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("values", [["1", "2"], np.array([1, 2], "M8[ms]"), [[1, 2], [3, 4]]])
def test_columns_that_are_not_numbers_are_named(library, values):
    with pytest.raises((TypeError, ValueError), match=r"X\['b'\] must hold"):
        KMeans(1).fit(library.DataFrame({"a": [1, 2], "b": values}))


def test_an_hdf5_array_is_not_loaded(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "X.h5", "w") as file:
        dataset = file.create_dataset("X", data=X)
        with pytest.raises(TypeError, match=r"(?s)HDF5.*dask\.array\.from_array\(X\)"):
            KMeans(2).fit(dataset)
