from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from .._table import Table
from .call import Call

_Array: TypeAlias = NDArray[Any]

NO_ROW_TO_DRAW: str

class Totals(NamedTuple):
    sums: _Array
    counts: _Array
    n_moved: int
    blank_weight: float

class State(NamedTuple):
    labels: _Array
    bounds: _Array
    scale: float
    has_blank: bool
    totals: Totals

class Shard(Call):
    def __init__(
        self,
        table: Table,
        weights: _Array | None,
        heaviest: float,
        held: _Array | None,
        k: int,
        state: State | None = None,
    ) -> None: ...
    def assign(self, centers: _Array, shifts: _Array | None, state: State | None) -> State: ...
    def relabel(self, centers: _Array, labels: dict[int, int], state: State) -> State: ...
    def farthest(self, centers: _Array, labels: _Array) -> _Array: ...
    def inertia(self, centers: _Array, labels: _Array) -> float: ...
    def scatter(self, mean: _Array) -> float: ...
    def summarize(self, labels: _Array) -> Totals: ...
    def means(self, totals: Totals) -> _Array: ...
    def weigh(self, labels: _Array) -> _Array: ...
    def count_weighted(self) -> int: ...
    def sample(self, size: int, seed: int) -> _Array: ...
    def draw(self, masses: _Array, seed: int, first_row: int) -> tuple[_Array, _Array]: ...

def merge_totals(first: Totals, second: Totals) -> Totals: ...
def merge_far_rows(first: _Array, second: _Array, k: int) -> _Array: ...
