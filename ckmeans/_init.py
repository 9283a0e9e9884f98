"""The estimators' `init` and `n_init`, in the form that the engine takes."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from ._core.bindings import INIT_NAMES
from ._validation import check_choice, check_integer, check_start
from .seeding import method_for

if TYPE_CHECKING:
    from ._core.bindings import Start
    from ._table import Array, Table


def check_init(init: Any, table: Table, k: int) -> Start:
    if isinstance(init, str):
        check_choice(init, "init", INIT_NAMES)
        return method_for(init, k)
    if not callable(init):
        centers = check_start(init, "init", table, k)
        return lambda seed: centers

    def call(seed: int) -> Array:
        table.check_finite()
        generator = np.random.RandomState([seed >> 32, seed & 0xFFFFFFFF])
        centers = init(table.read_only(), k, random_state=generator)
        return check_start(centers, "The result of init", table, k)

    return call


def check_restarts(n_init: Any, init: Any, default: int, stacklevel: int = 3) -> int:
    """ "auto" is the `default` for the random starts and for a callable, and otherwise 1."""
    named = isinstance(init, str)
    if isinstance(n_init, str):
        check_choice(n_init, "n_init, unless an integer,", ("auto",))
        return default if (init.startswith("random") if named else callable(init)) else 1
    count = check_integer(n_init, "n_init")
    if count == 1 or named or callable(init):
        return count
    warnings.warn(
        f"n_init={count} has no effect, as every run would start from the same init.",
        RuntimeWarning,
        stacklevel=stacklevel,
    )
    return 1
