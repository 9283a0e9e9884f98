from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

from .._table import Table

_Array: TypeAlias = NDArray[Any]
Details: TypeAlias = tuple[_Array, _Array, float]
Report: TypeAlias = Callable[[int, int, int, Details | None], bool]

INIT_NAMES: tuple[str, ...]

def configure(isa: str | None, path: str | None = None) -> None: ...
def build_info() -> tuple[str, bool, int]: ...
def openmp_threads() -> int: ...

class Engine:
    def __init__(self, table: Table, weights: _Array | None, k: int, n_threads: int) -> None: ...
    @property
    def parallel_seconds(self) -> float: ...
    def fit(
        self,
        init: str | Callable[[int], _Array],
        trials: int,
        n_init: int,
        max_iter: int,
        tol: float,
        seed: int,
        report: Report | None,
        detailed: bool,
    ) -> tuple[_Array, _Array, _Array, float, int, int, bool]: ...
    def plusplus(self, trials: int, seed: int) -> tuple[_Array, _Array]: ...
    def assign(
        self, centers: _Array, n_nearest: int | None, with_distances: bool
    ) -> tuple[_Array, Any]: ...
    def inertia(self, centers: _Array) -> float: ...
    def transform(self, centers: _Array) -> _Array: ...
