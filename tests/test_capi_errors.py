"""Bad input to the C API is a status, with a message that names the cause."""

from contextlib import contextmanager

import capi_client as c
import numpy as np
import pytest
import scipy.sparse

X = np.random.default_rng(0).random((200, 5)) + 1
K = 4


@contextmanager
def refused(status, message):
    with pytest.raises(c.Failure, match=message) as failure:
        yield
    assert failure.value.status == status


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


@pytest.fixture
def arguments():
    """Valid ones for each function, by name and in order."""
    rows, options, centers = c.matrix(X), c.options(), c.matrix(X[:K])
    outputs = {"labels": np.zeros((200, 2), "i4"), "distances": np.empty((200, 2))}
    seeds = {"centers": c.new_centers(X, K), "centers_type": rows.type, "rows": np.empty(K, "i8")}
    with c.Packed(X[:K], X) as packed:
        nearest = {"n_nearest": 2, "options": options, **outputs}
        yield {
            "seed": {"X": rows, "k": K, "options": options, **seeds},
            "fit": {"X": rows, "k": K, "options": options, "result": c.new_result(X, K)},
            "assign": {"X": rows, "centers": centers, **nearest},
            "assign_packed": {"X": rows, "packed": packed.handle, **nearest},
            "step": {"X": rows, "centers": centers, "options": options}
            | {"labels": outputs["labels"], "summary": c.new_summary(K, 5)},
            "merge": {"total": c.new_summary(K, 5), "part": c.step(X, X[:K])},
            "pack": {"centers": centers, "format": c.DENSE, "type": rows.type}
            | {"options": options, "packed": np.ones(1, np.uintp)},
            "scratch_bytes": {"call": 2, "X": rows, "k": K, "options": options}
            | {"bytes": np.empty(1, "i8")},
        }


READERS = ["seed", "fit", "assign", "assign_packed", "step"]
REQUIRED = {
    "seed": "X centers",
    "fit": "X result",
    "assign": "X centers labels distances",
    "assign_packed": "X packed labels distances",
    "step": "X centers summary",
    "merge": "total part",
    "pack": "centers packed",
    "scratch_bytes": "X bytes",
}


@pytest.mark.parametrize("name", REQUIRED)
def test_null_arguments(name, arguments):
    for argument in REQUIRED[name].split():
        values = (arguments[name] | {argument: None}).values()
        with refused(c.BAD_ARGUMENT, f"^{argument} is NULL"):
            c.call(name, *values)
        assert getattr(c.table, name)(*map(c.raw, values), None) == c.BAD_ARGUMENT


@pytest.mark.parametrize("name", REQUIRED)
@pytest.mark.parametrize("size", [0, 8, 21, 4096])
def test_struct_sizes(name, size, arguments):
    for argument, value in arguments[name].items():
        if isinstance(value, c.Struct):
            right, value.size = value.size, size
            with refused(c.BAD_ARGUMENT, f"^{argument}.size is {size},"):
                c.call(name, *arguments[name].values())
            value.size = right


@pytest.mark.parametrize(
    ("name", "argument", "change", "message"),
    [
        ("fit", "X", {"values": None}, "X.values is NULL"),
        ("fit", "X", {"n": 0}, "X.n must be at least 1, not 0"),
        ("fit", "X", {"n": 2**62}, "X.n must be at most"),
        ("fit", "X", {"d": -1}, "X.d must be at least 1"),
        ("fit", "X", {"d": 2**31}, "X.d must be at most"),
        ("fit", "X", {"type": 0}, "X.type is 0"),
        ("fit", "X", {"type": 12}, "X.type is 12"),
        ("fit", "X", {"format": 3}, "X.format is 3"),
        ("fit", "X", {"format": c.CSR}, "X.indptr_type is 0"),
        ("fit", "X", {"column_stride": 1}, "X.column_stride is 1, but counts bytes"),
        ("fit", "X", {"row_stride": -(2**63)}, "X.row_stride .* address space"),
        ("fit", "X", {"weights": X}, "X.weight_type is 0"),
        ("fit", "X", {"weights": X, "weight_type": 11, "weight_stride": 1}, "X.weight_stride"),
        ("fit", "k", 0, "k must be at least 1"),
        ("fit", "k", 201, "X.n is 200: too few rows for k = 201"),
        ("fit", "options", {"metric": 2}, "metric is 2"),
        ("fit", "options", {"init": 5}, "init is 5"),
        ("fit", "options", {"n_threads": 0}, "n_threads must be at least 1"),
        ("fit", "options", {"n_threads": 1025}, "n_threads must be at most 1024"),
        ("fit", "options", {"n_local_trials": 0}, "n_local_trials"),
        ("fit", "options", {"n_neighbors": 1001}, "n_neighbors"),
        ("fit", "options", {"max_lof": -1}, "max_lof"),
        ("fit", "options", {"n_init": -2}, "n_init"),
        ("fit", "options", {"max_iter": 0}, "max_iter"),
        ("fit", "options", {"tol": np.nan}, "tol must be finite"),
        ("fit", "options", {"refine": np.inf}, "refine must be finite"),
        ("fit", "options", {"max_samples": 3}, "max_samples is 3: too few"),
        ("fit", "options", {"start": c.matrix(X[:3])}, "start has 3 rows, but k is 4"),
        ("fit", "options", {"start": c.matrix(X[:4, :2])}, "start has 2 features, but X has 5"),
        ("fit", "result", {"centers": None}, "centers is NULL"),
        ("fit", "result", {"labels": None}, "labels is NULL"),
        ("fit", "result", {"sizes": 1}, "sizes is not aligned"),
        ("fit", "result", {"centers_type": 10}, "centers_type must be CKMEANS_FLOAT64"),
        ("seed", "options", {"start": c.matrix(X[:5])}, "start has 5 rows, but k is 4"),
        ("seed", "options", {"init": 2}, "CKMEANS_RANDOM_PARTITION"),
        ("assign", "n_nearest", 0, "n_nearest must be at least 1"),
        ("assign", "n_nearest", 5, "n_nearest must be at most 4"),
        ("assign", "centers", {"d": 4}, "centers has 4 features"),
        ("assign", "centers", c.matrix(scipy.sparse.csr_array(X)), "centers.format must be"),
        ("assign_packed", "X", {"d": 4}, "X.d is 4, but the centres were packed for 5"),
        ("assign_packed", "X", {"type": 10}, "X.type is 10, but"),
        ("assign_packed", "X", c.matrix(scipy.sparse.csr_array(X)), "X.format is 2, but"),
        ("assign_packed", "options", {"metric": 1}, "metric is 1, but"),
        ("pack", "format", 0, "format is 0"),
        ("pack", "type", 99, "type is 99"),
        ("step", "summary", {"k": 3}, "summary is 3 x 5, but centers is 4 x 5"),
        ("step", "summary", {"means": None}, "means is NULL"),
        ("merge", "total", {"d": 4}, "part is 4 x 5, but total is 4 x 4"),
        ("merge", "part", {"farthest": None}, "part.farthest"),
        ("merge", "part", {"n_farthest": 5}, "part.n_farthest must be at most 4"),
        ("scratch_bytes", "call", 5, "call is 5"),
        ("scratch_bytes", "k", 2**31, "k must be at most"),
    ],
)
def test_bad_arguments(name, argument, change, message, arguments):
    given = arguments[name]
    given[argument] = given[argument].set(**change) if isinstance(change, dict) else change
    with refused(c.BAD_ARGUMENT, message):
        c.call(name, *given.values())


def test_a_failed_pack_leaves_null(arguments):
    with refused(c.BAD_DATA, "centers contains NaN at row 0, column 0"):
        c.call("pack", *(arguments["pack"] | {"centers": c.matrix(X * np.nan)}).values())
    assert arguments["pack"]["packed"][0] == 0
    c.table.free_packed(None)


@pytest.mark.parametrize("name", [*READERS, "pack"])
def test_even_a_short_call_can_be_cancelled(name, arguments):
    arguments[name]["options"].set(cancel=c.Cancel(lambda context: -1))
    with refused(c.CANCELLED, "cancel callback"):
        c.call(name, *arguments[name].values())


def test_centers_beyond_any_memory(arguments):
    arguments["assign"]["X"].set(d=2**31 - 1, column_stride=0)
    arguments["assign"]["centers"].set(n=2**31 - 1, d=2**31 - 1, row_stride=0, column_stride=0)
    with refused(c.NO_MEMORY, "could not allocate"):
        c.call("assign", *arguments["assign"].values())


def calls_on(rows, **fields):
    def packed():
        with c.Packed(X[:K], rows, **fields) as centers:
            c.assign(rows, centers, **fields)

    yield packed
    yield lambda: c.assign(rows, X[:K], 2, **fields)
    yield lambda: c.step(rows, X[:K], **fields)
    yield lambda: c.fit(rows, K, max_samples=10, **fields)
    for init in c.INITS:
        yield lambda init=init: c.fit(rows, K, init=init, **fields)
        if init != "random-partition":
            yield lambda init=init: c.seed(rows, 1, init=init, **fields)


@pytest.mark.parametrize("metric", c.METRICS)
@pytest.mark.parametrize("convert", [np.asarray, np.float32, scipy.sparse.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_values_that_are_not_finite(metric, convert, value, word):
    for call in calls_on(convert(changed(X, (130, 3), value)), metric=metric):
        with refused(c.BAD_DATA, f"X contains {word} at row 130, column 3"):
            call()


@pytest.mark.parametrize(
    ("array", "index", "value", "message"),
    [
        ("indices", 12, 5, "X has 5 columns, but row 2 has a value at index 5"),
        ("indices", 999, -1, "row 199 has a value at index -1"),
        ("indptr", 0, 1, "must start at 0 and never fall, but entry 0 is 1"),
        ("indptr", 7, 10**9, "never fall, but entry 8 is 40"),
        ("indptr", 200, 1001, "X.indptr ends at 1001, but X.n_values is 1000"),
        ("indptr", 200, -1, "X.indptr ends at -1"),
    ],
)
def test_bad_csr_indices(array, index, value, message):
    rows = scipy.sparse.csr_array(X)
    getattr(rows, array)[index] = value
    for call in calls_on(rows):
        with refused(c.BAD_DATA, message):
            call()


@pytest.mark.parametrize("field", ["values", "indices", "indptr"])
def test_null_csr_arrays(field):
    rows = c.matrix(scipy.sparse.csr_array(X)).set(**{field: None})
    with refused(c.BAD_ARGUMENT, f"X.{field} is NULL"):
        c.call("fit", rows, K, None, c.new_result(X, K))


def test_a_csr_matrix_without_values_needs_no_arrays_for_them():
    rows = c.matrix(scipy.sparse.csr_array(X.shape)).set(values=None, indices=None)
    c.call("fit", rows, 1, None, result := c.new_result(X, 1))
    assert result.kept.centers.tolist() == [[0] * 5]


ONES = np.ones(len(X))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: c.fit(X, K, changed(ONES, 70, -1)), "X.weights .* but is -1 at row 70"),
        (lambda: c.seed(X, K, changed(ONES, 0, np.nan)), "X.weights .* at row 0"),
        (lambda: c.step(X, X[:K], changed(ONES, 199, np.inf)), "X.weights .* at row 199"),
        (lambda: c.fit(X, K, 0 * ONES), "X.weights are all zero"),
        (lambda: c.fit(X, K, 1e308 * ONES), "the inertia overflows"),
        (lambda: c.step(X * 1e-9, X[:K] * 1e-9, 1e308 * ONES), "their sum overflows"),
        (lambda: c.fit(X * 1e160, K), "X is too large"),
        (lambda: c.fit(X * 1e-170, K), "too close together"),
        (lambda: c.fit(0 * X, K, metric="cosine"), "none has a direction"),
        (lambda: c.assign(X, changed(X, 2, 0), metric="cosine"), "Row 2 of centers is all zeros"),
        (lambda: c.fit(X, K, start=changed(X[:K], (1, 2), np.inf)), "start contains infinity"),
        (lambda: c.fit(X.astype("f4"), K, start=X[:K] * 1e40), "too large for the float32"),
    ],
)
def test_bad_data(call, message):
    with refused(c.BAD_DATA, message):
        call()
