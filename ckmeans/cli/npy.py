"""NumPy's .npy files, which are mapped rather than read."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .database import Database, check_export
from .table import Categories, Table, take_columns, unnamed

if TYPE_CHECKING:
    from pathlib import Path

    from .table import Array


class NpyTable(Table):
    def __init__(self, path: Path, folder: Path) -> None:
        try:
            array = np.asarray(np.load(path, mmap_mode="r"))
        except (ValueError, EOFError) as error:
            raise ValueError(f"{path} cannot be mapped as an array of numbers: {error}") from error
        if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
            raise ValueError(
                f"{path} must hold rows of real numbers, but it has dtype {array.dtype} and"
                f" shape {array.shape}."
            )
        self.array = array.reshape(len(array), -1)
        self.folder = folder
        self.n_rows = len(array)
        self.names = [unnamed(j) for j in range(self.array.shape[1])]

    def numbers(self, columns: list[int]) -> Array:
        return take_columns(self.array, columns)

    def categories(self, column: int) -> Categories:
        cells = self.array[:, column]
        values, codes = np.unique(cells, return_inverse=True)
        codes[np.isnan(cells)] = -1
        return Categories([str(value) for value in values[~np.isnan(values)]], codes)

    def cell(self, row: int, column: int) -> str:
        return str(self.array[row, column])

    def check_output(self, path: Path) -> None:
        check_export(path)

    def write(self, path: Path, labels: Array, classes: list[str] | None) -> None:
        # DuckDB takes neither float16 nor a foreign byte order.
        dtype = self.array.dtype
        native = np.dtype(np.float32) if dtype.char == "e" else dtype.newbyteorder("=")
        columns = {f"c{j}": np.ascontiguousarray(c, native) for j, c in enumerate(self.array.T)}
        database = Database(self.folder)
        database.connection.register("source", columns)
        database.export(path, self, labels, classes)
