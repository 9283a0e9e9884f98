"""The C API through ctypes, so that most of its tests need no compiler.

The structs are those of version 1.1, written out: a change to their layout breaks these tests as
it would break a compiled caller.
"""

import ctypes
from ctypes import c_double, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from types import SimpleNamespace

import numpy as np
import scipy.sparse

import ckmeans

OK, BAD_ARGUMENT, BAD_DATA, NO_MEMORY, CANCELLED = range(5)
DENSE, CSR = 1, 2
AUTO = -1
TYPES = {np.dtype(name): i for i, name in enumerate("i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split(), 1)}
METRICS = ["euclidean", "cosine"]
INITS = ["k-means++", "random", "random-partition", "min-max", "robin"]
CALLS = {"seed": 1, "fit": 2, "assign": 3, "step": 4}
FAR_ROW = np.dtype([("distance", "f8"), ("row", "i8"), ("label", "i8"), ("fingerprint", "u8")])
Cancel = ctypes.CFUNCTYPE(ctypes.c_int, c_void_p)


class Struct(ctypes.Structure):
    """Its pointer fields also take arrays, structs and callbacks, and keep them alive."""

    def __init__(self, **fields):
        super().__init__(ctypes.sizeof(self))
        self.kept = SimpleNamespace()
        self.set(**fields)

    def set(self, **fields):
        for name, value in fields.items():
            assert hasattr(type(self), name)
            setattr(self.kept, name, value)
            setattr(self, name, raw(value))
        return self


def raw(value):
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    if isinstance(value, Cancel):
        return ctypes.cast(value, c_void_p).value
    return ctypes.addressof(value) if isinstance(value, ctypes.Structure) else value


def struct(*groups):
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Struct", (Struct,), {"_fields_": [("size", c_size_t), *fields]})


Matrix = struct(
    (c_int32, "format type"),
    (c_int64, "n d"),
    (c_void_p, "values"),
    (c_int64, "row_stride column_stride"),
    (c_void_p, "indices indptr"),
    (c_int64, "n_values"),
    (c_int32, "indices_type indptr_type"),
    (c_void_p, "weights"),
    (c_int64, "weight_stride"),
    (c_int32, "weight_type reserved"),
)
Options = struct(
    (c_int32, "metric n_threads"),
    (c_void_p, "cancel context"),
    (c_uint64, "seed"),
    (c_void_p, "start"),
    (c_int32, "init n_local_trials"),
    (c_int64, "n_neighbors"),
    (c_double, "max_lof"),
    (c_int64, "n_init max_iter"),
    (c_double, "tol refine"),
    (c_int64, "max_samples"),
)
Result = struct(
    (c_void_p, "centers labels sizes"),
    (c_int32, "centers_type converged"),
    (c_double, "inertia"),
    (c_int64, "n_iter n_empty"),
)
Summary = struct(
    (c_int64, "k d"),
    (c_void_p, "means weights sizes farthest"),
    (c_int64, "first_row n_rows n_moved n_farthest"),
    (c_double, "inertia"),
)

KINDS = {"p": c_void_p, "l": c_int64, "i": c_int32}
SIGNATURES = {
    "seed": "plppipp",
    "fit": "plppp",
    "assign": "pplpppp",
    "step": "pppppp",
    "merge": "ppp",
    "pack": "piippp",
    "assign_packed": "pplpppp",
    "free_packed": "p",
    "scratch_bytes": "iplppp",
}


class Table(ctypes.Structure):
    _fields_ = (
        ("abi_version", c_int32),
        ("api_version", c_int32),
        *(
            (name, ctypes.CFUNCTYPE(None if kinds == "p" else c_int32, *map(KINDS.get, kinds)))
            for name, kinds in SIGNATURES.items()
        ),
    )


_open = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)
table = Table.from_address(
    _open(("PyCapsule_GetPointer", ctypes.pythonapi))(ckmeans._C_API, b"ckmeans._C_API")
)


class Failure(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def call(name, *arguments):
    error = ctypes.create_string_buffer(b"stale", 256)
    status = getattr(table, name)(*map(raw, arguments), error)
    if status != OK:
        raise Failure(status, error.value.decode())
    assert error.value == b""


def matrix(X, weights=None):
    if X is None or isinstance(X, Matrix):
        return X
    out = Matrix(type=TYPES[X.dtype], n=X.shape[0], d=X.shape[1])
    if scipy.sparse.issparse(X):
        out.set(format=CSR, values=X.data, n_values=len(X.data), indices=X.indices, indptr=X.indptr)
        out.set(indices_type=TYPES[X.indices.dtype], indptr_type=TYPES[X.indptr.dtype])
    else:
        out.set(format=DENSE, values=X, row_stride=X.strides[0], column_stride=X.strides[1])
    if weights is not None:
        out.set(weights=weights, weight_stride=weights.strides[0], weight_type=TYPES[weights.dtype])
    return out


def options(metric="euclidean", init="k-means++", start=None, **fields):
    out = Options(n_neighbors=20, max_lof=1.5, max_iter=300, tol=1e-4, start=matrix(start))
    out.set(**dict.fromkeys("n_threads n_local_trials n_init refine max_samples".split(), AUTO))
    return out.set(
        metric=METRICS.index(metric) if isinstance(metric, str) else metric,
        init=INITS.index(init) if isinstance(init, str) else init,
        **fields,
    )


def new_centers(X, k):
    return np.empty((k, X.shape[1]), "f4" if X.dtype.char in "ef" else "f8")


def new_result(X, k):
    centers = new_centers(X, k)
    labels, sizes = np.empty(X.shape[0], "i4"), np.empty(k, "i8")
    return Result(centers=centers, centers_type=TYPES[centers.dtype], labels=labels, sizes=sizes)


def new_summary(k, d, first_row=0):
    summary = Summary(k=k, d=d, first_row=first_row, farthest=np.zeros(k, FAR_ROW))
    return summary.set(
        means=np.full((k, d), np.nan), weights=np.full(k, np.nan), sizes=np.full(k, -1, "i8")
    )


def seed(X, k, weights=None, **fields):
    centers, rows = new_centers(X, k), np.empty(k, "i8")
    call("seed", matrix(X, weights), k, options(**fields), centers, TYPES[centers.dtype], rows)
    return centers, rows


def fit(X, k, weights=None, **fields):
    result = new_result(X, k)
    call("fit", matrix(X, weights), k, options(**fields), result)
    return result


def assign(X, centers, n_nearest=1, **fields):
    """`centers` may be packed."""
    shape = X.shape[0], max(n_nearest, 1)
    labels, distances = np.empty(shape, "i4"), np.empty(shape)
    packed = isinstance(centers, Packed)
    name, centers = ("assign_packed", centers.handle) if packed else ("assign", matrix(centers))
    call(name, matrix(X), centers, n_nearest, options(**fields), labels, distances)
    return labels, distances


def step(X, centers, weights=None, labels=None, first_row=0, **fields):
    summary = new_summary(*centers.shape, first_row)
    call("step", matrix(X, weights), matrix(centers), options(**fields), labels, summary)
    return summary


def scratch_bytes(name, X, k, weights=None, **fields):
    out = np.zeros(1, "i8")
    call("scratch_bytes", CALLS[name], matrix(X, weights), k, options(**fields), out)
    return int(out[0])


class Packed:
    def __init__(self, centers, like, **fields):
        out, rows = np.zeros(1, np.uintp), matrix(like)
        call("pack", matrix(centers), rows.format, rows.type, options(**fields), out)
        self.handle = int(out[0])

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        table.free_packed(self.handle)
