"""Opens a table by what the file holds, whatever its name."""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from .delimited import DelimitedTable
from .npy import NpyTable
from .parquet import ParquetTable
from .text import Text

if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    from .table import Table

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def open_table(options: Namespace) -> Iterator[Table]:
    path: Path = options.table
    with TemporaryDirectory(prefix="ckmeans-") as folder, path.open("rb") as file:
        start = file.peek(8)
        if start.startswith(_WORKBOOKS):
            raise ValueError(f"{path} is a workbook or an archive. Save the table as CSV or .npy.")
        if start.startswith(b"\x93NUMPY"):
            yield NpyTable(path, Path(folder))
        elif start.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
            yield ParquetTable(path, Path(folder), options)
        else:
            yield DelimitedTable(Text.read(file, options.encoding), Path(folder), options)
