"""CSV and TSV. DuckDB splits the cells, and the output is the input's own text with more added."""

from __future__ import annotations

import re
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from .cells import SPACES
from .database import Database, literal, path_literal
from .layout import find_layout, parse
from .sql import SqlTable
from .table import blocks
from .terminal import counted

if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator
    from pathlib import Path

    from .table import Array
    from .text import Text

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}


class DelimitedTable(SqlTable):
    def __init__(self, text: Text, folder: Path, options: Namespace) -> None:
        self.text = text
        self.layout = layout = find_layout(text.lines, options)
        self.separator = layout.separator
        self.records, self.starts = _records(text.lines, layout.top, self.separator)
        blank = f'{SPACES}{self.separator}"\r\n\x1a'
        self.is_row = np.array([bool(record.lstrip(blank)) for record in self.records], bool)
        n_blank = np.count_nonzero(~self.is_row)
        self.rows = np.flatnonzero(self.is_row)
        self._cut_footer(options.footer)
        super().__init__(Database(folder), layout.names, len(self.rows), options)
        self._load(folder / "rows.csv")
        self.notes = list(self._describe(int(n_blank), options.footer))

    def _cut_footer(self, n_lines: int | None) -> None:
        if n_lines:
            self.is_row[self.rows[-n_lines:]] = False
            self.rows = self.rows[:-n_lines]
        elif n_lines is None and len(self.rows) > 1:
            totals = [any(map(_TOTAL.fullmatch, self._cells(row))) for row in (-2, -1)]
            if totals == [False, True]:
                raise ValueError(
                    f"Line {self._line(-1)} looks like a row of totals. Give --footer 1 to leave"
                    " it out, or --footer 0 to cluster it."
                )

    def _load(self, path: Path) -> None:
        """Hand DuckDB only the rows, as UTF-8 with one kind of line end."""
        width, quoted = len(self.names), False
        with path.open("wb") as file:
            for block in blocks(len(self.records)):
                is_row = self.is_row[block]
                text = "".join(compress(self.records[block], is_row.tolist()))
                if "\r" in text:
                    text = text.replace("\r\n", "\n").replace("\r", "\n")
                data = text.encode()
                quoted |= b'"' in data
                # DuckDB lets empty cells pass beyond the last column, where the cluster goes.
                if _count(data, self.separator) != (width - 1) * is_row.sum():
                    self._check_widths(*self.rows.searchsorted([block.start, block.stop]))
                file.write(data)
        if self.separator == "," and not quoted:
            self.mark = self.mark or "."
        self.doubts_points = self.separator == ";"
        columns = ", ".join(f"c{j}: 'VARCHAR'" for j in range(width))
        longest = max(1 << 21, 4 * max(map(len, self.records)) + 1)
        self.database.run(
            f"""CREATE VIEW cells AS FROM read_csv({path_literal(path)}, columns={{{columns}}},
            delim={literal(self.separator)}, quote='"', escape='"', header=false, auto_detect=false,
            hive_partitioning=false, max_line_size={longest})"""
        )

    def _check_widths(self, first: int, stop: int) -> None:
        for row in range(first, stop):
            record = self.records[self.rows[row]]
            if record.count(self.separator) == len(self.names) - 1 and '"' not in record:
                continue
            if (n := len(self._cells(row))) != len(self.names):
                advice = "Mend it, or if the separator is another, give --separator."
                if '"' in record:
                    advice = "Check its quotes."
                elif (left := self.n_rows - row) <= 10:
                    advice = f"Mend it, or if the table ends above it, give --footer {left}."
                raise ValueError(
                    f"{self.place(row).capitalize()} has {counted(n, 'cell')}, but the table has"
                    f" {counted(len(self.names), 'column')}. {advice}"
                )

    def explain_failure(self) -> None:
        self._check_widths(0, self.n_rows)
        separator = re.escape(self.separator)
        cell = f'(?: ?"(?:[^"]|"")*+" *|(?! *")[^{separator}]*+)'
        well_quoted = re.compile(f"{cell}(?:{separator}{cell})*+[\r\n]*")
        for row, record in enumerate(compress(self.records, self.is_row)):
            if '"' in record and not well_quoted.fullmatch(record):
                raise ValueError(
                    f"{self.place(row).capitalize()} has a quote that does not enclose its cell."
                    " Quote the whole cell, and double the quotes inside it."
                )

    def _describe(self, n_blank: int, n_footer: int | None) -> Iterator[str]:
        header = self.layout.header
        if len(self.names) > 1:
            yield f"separated by {_SEPARATOR_NAMES.get(self.separator, repr(self.separator))}"
        if self.text.encoding not in ("ascii", "utf-8"):
            yield f"encoded as {self.text.encoding} (see --encoding)"
        if title := header[0].start if header else self.layout.top:
            yield f"{counted(title, 'line')} above the table"
        if not header:
            yield "no header"
        if n_blank:
            yield counted(n_blank, "blank line")
        if n_footer:
            yield f"{counted(n_footer, 'line')} below the table"

    def _cells(self, row: int) -> list[str]:
        return next(parse([self.records[self.rows[row]]], self.separator)).cells

    def _line(self, row: int) -> int:
        return int(self.starts[self.rows[row]]) + 1

    def cell(self, row: int, column: int) -> str:
        return self._cells(row)[column]

    def place(self, row: int) -> str:
        return f"{super().place(row)} (line {self._line(row)})"

    def check_output(self, path: Path) -> None:
        if path.suffix.lower() in (".parquet", ".npy", ".xlsx", ".xls", ".json"):
            raise ValueError(f"The output is text like the input, so it cannot be {path.suffix}.")

    def write(self, path: Path, labels: Array, classes: list[str] | None) -> None:
        names = self.added_names(classes is not None)
        empty = self._joined([""] * len(names))
        added = [[str(j), *(classes or [])[j : j + 1]] for j in range(labels.max() + 1)]
        # A label of -1 picks the last.
        endings = np.full(len(self.records), "", object)
        endings[self.rows] = np.array([*map(self._joined, added), empty], object)[labels]
        for i in np.flatnonzero(~self.is_row).tolist():
            if self.records[i].count(self.separator) == len(self.names) - 1 > 0:
                endings[i] = empty
        top = self.text.lines[: self.layout.top]
        above = [""] * len(top)
        for i, row in enumerate(self.layout.header):
            above[row.stop - 1] = empty if i else self._joined(names)
        with self.text.create(path) as file:
            file.write(_extended(top, above))
            for block in blocks(len(self.records)):
                file.write(_extended(self.records[block], endings[block].tolist()))

    def _joined(self, cells: list[str]) -> str:
        special = {self.separator, '"', "\r", "\n"}
        return "".join(
            self.separator + ('"' + cell.replace('"', '""') + '"' if special & {*cell} else cell)
            for cell in cells
        )


def _records(lines: list[str], top: int, separator: str) -> tuple[list[str], Array]:
    """Return the text of each row from line `top` on, and the line at which it starts."""
    if not any(line.count('"') % 2 for line in lines if '"' in line):
        return lines[top:], np.arange(top, len(lines))
    spans = [(row.start, row.stop) for row in parse(lines, separator, top)]
    records = ["".join(lines[start:stop]) for start, stop in spans]
    return records, np.array([start for start, _ in spans])


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _extended(records: list[str], endings: list[str]) -> str:
    """Join the records, each with its ending put before its line end."""
    parts: list[str] = []
    for record, ending in zip(records, endings, strict=True):
        body = record.rstrip("\r\n")
        parts += body, ending, record[len(body) :]
    return "".join(parts)
