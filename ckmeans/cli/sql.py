"""Reads numbers and categories out of a DuckDB view of a table's cells."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .cells import SPACES, common_unit, is_number, missing_words, number_pattern
from .database import literal
from .table import Categories, Table

if TYPE_CHECKING:
    from argparse import Namespace

    from .database import Database
    from .table import Array

_SAMPLE = 200  # rows


class SqlTable(Table):
    """A subclass creates the view `cells`, whose columns are text unless they are in `typed`."""

    typed: frozenset[int] = frozenset()
    doubts_points = False
    """Whether 1.234 may mean 1234 even where no number has a comma."""

    def __init__(
        self, database: Database, names: list[str], n_rows: int, options: Namespace
    ) -> None:
        if not n_rows:
            raise ValueError("The table has no rows.")
        self.database, self.names, self.n_rows = database, names, n_rows
        self.mark: str | None = options.decimal
        self.missing = missing_words(options.missing)

    def explain_failure(self) -> None:
        """Raise a better message than DuckDB's, if there is one."""

    def numbers(self, columns: list[int]) -> Array:
        texts = [j for j in columns if j not in self.typed]
        parts = [self._parse(texts)] if texts else []
        if typed := [j for j in columns if j in self.typed]:
            cells = [f"c{j}::DOUBLE" for j in typed]
            parts.append(self._fetch(cells, self._unless_missing("coalesce(cell, 'nan')")))
        if len(parts) == 1:
            return parts[0]
        places = {j: place for place, j in enumerate(texts + typed)}
        return np.hstack(parts).take([places[j] for j in columns], axis=1)

    def _parse(self, columns: list[int]) -> Array:
        head = self._fetch([f"c{j}" for j in columns], "coalesce(cell, '')", _SAMPLE)
        units = {j: common_unit(cells.tolist()) for j, cells in zip(columns, head.T, strict=True)}
        mark = self.mark or self._find_mark(units)
        if mark == ",":
            self.notes = [*self.notes, "decimal commas"]
        return self._read(units, mark)

    def _find_mark(self, units: dict[int, str]) -> str:
        """Return the decimal mark by which more cells are numbers."""
        for limit in (_SAMPLE, None):
            point, comma = (self._read(units, mark, limit) for mark in ".,")
            if lead := np.isfinite(point).sum() - np.isfinite(comma).sum():
                return "." if lead > 0 else ","
        differ = np.isfinite(point) & np.isfinite(comma) & (point != comma)
        if not self.doubts_points:
            differ &= abs(point) > abs(comma)
        if differ.any():
            row, j = map(int, np.unravel_index(differ.argmax(), differ.shape))
            column = list(units)[j]
            raise ValueError(
                f"In {self.place(row)}, column {self.names[column]!r}, {self.cell(row, column)!r}"
                f" may be {point[row, j]:.12g} or {comma[row, j]:.12g}. Name the decimal mark:"
                " --decimal . for the first, or --decimal , for the second."
            )
        return "."

    def _read(self, units: dict[int, str], mark: str, limit: int | None = None) -> Array:
        cells = [self._without_unit(f"c{j}", unit) for j, unit in units.items()]
        rare = f"if({self._is_missing('cell')}, 'nan', {_grouped_number('cell', mark)})"
        number = f"coalesce({_plain_number('cell', mark)}, {rare}, 'inf')"
        return self._fetch(cells, self._unless_missing(number), limit)

    def _without_unit(self, cell: str, unit: str) -> str:
        """Among percentages, 0.5 may mean 50%, so a cell without the unit is no number."""
        if not unit:
            return cell
        fits = f"contains({cell}, '{unit}') OR {self._is_missing(cell)}"
        return f"if({fits}, replace({cell}, '{unit}', ''), 'inf')"

    def _unless_missing(self, number: str) -> str:
        """Let --missing name numbers, such as -999. Only then is this test worth its time."""
        casts = [f"try_cast({literal(w)} AS DOUBLE)" for w in self.missing if is_number(w)]
        if not casts:
            return number
        return f"if({_among(number, casts)}, 'nan', {number})"

    def _is_missing(self, cell: str) -> str:
        return _among(f"coalesce(lower({_trimmed(cell)}), '')", [*map(literal, self.missing)])

    def categories(self, column: int) -> Categories:
        text = f"if({self._is_missing('cell')}, '', nfc_normalize({_trimmed('cell')}))"
        cells = self._fetch([f"c{column}"], text).ravel().tolist()
        values = sorted({*cells} - {""})
        codes = {"": -1} | {value: code for code, value in enumerate(values)}
        return Categories(values, np.array([codes[cell] for cell in cells], np.int32))

    def _fetch(self, cells: list[str], value: str, limit: int | None = None) -> Array:
        """Return the `value` of each `cell` as a matrix.

        An expression for each column would take seconds to plan for a wide table.
        """
        source = "cells" if limit is None else f"(FROM cells LIMIT {limit})"
        flat = f"SELECT unnest([{', '.join(cells)}]) AS cell FROM {source}"
        try:
            values = self.database.column(f"SELECT {value} FROM ({flat})").reshape(-1, len(cells))
        except self.database.errors:
            self.explain_failure()
            raise
        if len(values) != min(self.n_rows, limit or self.n_rows):
            self.explain_failure()
            raise ValueError(f"The table has {self.n_rows} rows, but {len(values)} were read.")
        return values


def _among(value: str, choices: list[str]) -> str:
    # A long IN list may become a join, which does not keep the rows in order.
    return f"list_contains([{', '.join(choices)}], {value})"


def _trimmed(cell: str) -> str:
    return f"trim({cell}::VARCHAR, '{SPACES}')"


def _plain_number(cell: str, mark: str) -> str:
    if mark == ",":
        cell = f"if(contains({cell}, '.'), NULL, replace({cell}, ',', '.'))"
    # The cast alone would read 2024_01 as 202401.
    return f"if(contains({cell}, '_'), NULL, try_cast({cell} AS DOUBLE))"


def _grouped_number(cell: str, mark: str) -> str:
    digits = f"regexp_replace(replace({cell}, '\u2212', '-'), '[^-+0-9eE{mark}]', '', 'g')"
    matches = f"regexp_full_match({_trimmed(cell)}, {literal(number_pattern(mark))})"
    return f"if({matches}, try_cast(replace({digits}, ',', '.') AS DOUBLE), NULL)"
