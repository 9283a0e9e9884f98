"""Frames give what the same numbers give as a plain array."""

import numpy as np
import pytest
from test_inputs import assert_same_fit, assert_same_start

from ckmeans import KMeans, assign

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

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
    "Arrow": lambda: pa.table(FRAME),
    "polars, 128 bits": lambda: pl.DataFrame(X, NAMES).cast(pl.Int128),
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
    assert_same_start(CONTAINERS[container](), X)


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


def test_names_must_agree_wherever_both_sides_have_them():
    swapped = FRAME[["b", "a", "c"]]
    for call in (
        lambda: assign(FRAME, swapped[:2]),
        lambda: KMeans(2, init=swapped[:2]).fit(FRAME),
        lambda: KMeans.from_centers(swapped[:2]).predict(pa.table(FRAME)),
    ):
        with pytest.raises(ValueError, match="must come in the same order"):
            call()
