from typing import Any

from numpy.typing import NDArray

def add_cells(rows: NDArray[Any], columns: NDArray[Any], table: NDArray[Any]) -> None: ...
