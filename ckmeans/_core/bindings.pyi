from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

from .._table import Table
from ..seeding import Method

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
        init: Method | Callable[[int], _Array],
        n_init: int,
        max_iter: int,
        tol: float,
        seed: int,
        report: Report | None,
        detailed: bool,
        held: _Array | None = None,
    ) -> tuple[_Array, _Array, _Array, float, int, int, bool]: ...
    def choose(self, method: Method, given: _Array, seed: int) -> tuple[_Array, _Array]: ...
    def means(self, labels: _Array) -> _Array: ...
    def outlier_factor(self, row: int, n_neighbors: int) -> float: ...
    def assign(
        self, centers: _Array, n_nearest: int | None, with_distances: bool
    ) -> tuple[_Array, Any]: ...
    def inertia(self, centers: _Array) -> float: ...
    def transform(self, centers: _Array) -> _Array: ...
