"""Checks of every argument but X. Each returns the value in the form the engine takes."""

from __future__ import annotations

import math
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import as_real_array
from ._config import default_threads
from ._core.call import Call
from ._labels import encode_all
from ._table import Table

if TYPE_CHECKING:
    from collections.abc import Collection

    from ._table import Array

    RandomState = int | np.random.RandomState | np.random.Generator | None

MAX_THREADS = 1024  # OpenMP ends the process if it cannot start the threads asked for
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def check_integer(value: Any, name: str, low: int = 1, high: int = 2**63 - 1) -> int:
    if not isinstance(value, int | np.integer) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if value < low:
        raise ValueError(f"{name} must be at least {low}, not {value}.")
    if value > high:
        raise ValueError(f"{name} must be at most {high}, not {value}.")
    return int(value)


def check_tolerance(value: Any, name: str) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, not {value}.")
    return float(value)


def check_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    if not np.isscalar(value) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_n_clusters(n_clusters: Any, table: Table) -> int:
    k = check_integer(n_clusters, "n_clusters", high=2**31 - 1)
    if k > table.shape[0]:
        raise ValueError(f"X has too few rows: n_samples={table.shape[0]} for n_clusters={k}.")
    return k


def check_threads(n_threads: Any) -> int:
    if n_threads is None:
        return default_threads()
    return check_integer(n_threads, "n_threads", high=MAX_THREADS)


def check_verbose(verbose: Any) -> bool:
    return bool(
        verbose if isinstance(verbose, bool | np.bool_) else check_integer(verbose, "verbose", 0)
    )


def check_seed(random_state: Any) -> int:
    """Return one 64-bit seed. None draws it from NumPy's global generator."""
    if isinstance(random_state, int | np.integer):
        return check_integer(random_state, "random_state", 0, 2**64 - 1)
    if random_state is None:
        random_state = np.random
    elif not isinstance(random_state, np.random.RandomState | np.random.Generator):
        raise TypeError(
            "random_state must be None, an integer, a RandomState or a Generator,"
            f" not {random_state!r}."
        )
    return int(random_state.random() * 2**32) << 32 | int(random_state.random() * 2**32)


def check_weights(sample_weight: Any, table: Table) -> Array | None:
    if sample_weight is None:
        return None
    weights = table.align(sample_weight, "sample_weight")
    if table.reduce(heaviest_weight, max, weights) == 0:
        raise ValueError("Every sample_weight is zero. At least one must be positive.")
    return weights


def heaviest_weight(first_row: int, weights: Array) -> float:
    """Check a block of weights, and return the highest."""
    weights = as_real_array(weights, "sample_weight")
    lowest, highest = weights.min(), weights.max()
    if not (lowest >= 0 and highest < math.inf):
        row = weights.argmax() if lowest >= 0 else weights.argmin()
        raise ValueError(
            f"sample_weight must be finite and at least 0, but is {weights[row]} at row"
            f" {first_row + row}."
        )
    return float(highest)


def check_labels(labels: Any, table: Table) -> Array:
    codes = encode_all(labels, "labels")
    if len(codes) != table.shape[0]:
        raise ValueError(f"labels has {len(codes)} entries, but X has {table.shape[0]} rows.")
    return codes


def check_partition(k: int, n: int) -> None:
    if not 1 < k < n:
        raise ValueError(
            f"Number of labels is {k}, but this score needs from 2 to n_samples - 1 = {n - 1}."
        )


def check_centers(
    centers: Any, name: str, X: Table | None, k: int | None = None, copy: bool = True
) -> Array:
    """Return finite centres for the rows of X, as an aligned, C-contiguous float64 array."""
    table = Table(centers, name)
    if k not in (None, table.shape[0]):
        raise ValueError(f"{name} has shape {table.shape}, but n_clusters is {k}.")
    if X is not None and X.shape[1] != table.shape[1]:
        raise ValueError(f"{name} has shape {table.shape}, but {X.name} has {X.shape[1]} features.")
    if X is not None and table.headers:
        table.check_names(X.feature_names(), f"of {X.name}")
    if table.csr:
        Call(table, None, 1, 1)  # checks the indices
    values: Any = table.read_only() if table.array is None else table.array
    values = values.toarray() if table.csr else np.asarray(values)
    array: Array = values.astype(float, "C", copy=copy or not values.flags.aligned)
    if np.count_nonzero(np.isfinite(array)) < array.size:  # It is quicker than `all`.
        table.check_finite()
    if X is not None and X.cosine and not (directed := array.any(axis=1)).all():
        raise ValueError(f"Row {directed.argmin()} of {name} is all zeros, so it has no cosine.")
    return array


def check_start(centers: Any, name: str, table: Table, k: int | None = None) -> Array:
    """Round a start to the centres' dtype, since an empty cluster may keep it."""
    start = check_centers(centers, name, table, k)
    if table.float_type is np.float64 or table.cosine:
        return start
    if np.abs(start).max() > _FLOAT32_MAX:
        raise ValueError(f"{name} has values too large for the float32 centres of this X.")
    return start.astype(np.float32).astype(np.float64)
