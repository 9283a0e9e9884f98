"""Reads numbers and categories out of a DuckDB view of a table's cells."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .cells import SPACES, common_unit, missing_words, number_pattern
from .database import literal
from .table import Categories, Table, blocks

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
        head = self._fetch([f"c{j}::VARCHAR" for j in columns], _SAMPLE)
        units = {j: common_unit(_present(cells)) for j, cells in zip(columns, head, strict=True)}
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
        columns = self._fetch([self._number(j, unit, mark) for j, unit in units.items()], limit)
        values = np.empty((len(columns[0]), len(columns)))
        for rows in blocks(*values.shape):
            np.stack([column[rows] for column in columns], axis=1, out=values[rows])
        return values

    def _number(self, column: int, unit: str, mark: str) -> str:
        cell = f"c{column}"
        if column in self.typed:
            quick, slow = f"{cell}::DOUBLE", "'nan'"
        else:
            bare = f"if(contains({cell}, '{unit}'), replace({cell}, '{unit}', ''), NULL)"
            text = bare if unit else cell
            quick = _plain_number(text, mark)
            slow = f"if({self._is_missing(cell)}, 'nan', {_grouped_number(text, mark)})"
        number = f"coalesce({quick}, {slow}, 'inf')"
        if any(character.isdigit() for word in self.missing for character in word):
            return f"if({self._is_missing(cell)}, 'nan', {number})"
        return number

    def _is_missing(self, cell: str) -> str:
        words = ", ".join(map(literal, self.missing))
        return f"coalesce(lower({_trimmed(cell)}), '') IN ({words})"

    def categories(self, column: int) -> Categories:
        cell = f"c{column}"
        [cells] = self._fetch(
            [f"if({self._is_missing(cell)}, '', nfc_normalize({_trimmed(cell)}))"]
        )
        values = sorted({*cells} - {""})
        codes = {"": -1} | {value: code for code, value in enumerate(values)}
        return Categories(values, np.array([codes[cell] for cell in cells], np.int32))

    def _fetch(self, expressions: list[str], limit: int | None = None) -> list[Array]:
        select = ", ".join(f"{value} AS v{j}" for j, value in enumerate(expressions))
        source = "cells" if limit is None else f"(FROM cells LIMIT {limit})"
        try:
            columns = list(
                self.database.run(f"SELECT {select} FROM {source}").fetchnumpy().values()
            )
        except self.database.errors:
            self.explain_failure()
            raise
        if len(columns[0]) != min(self.n_rows, limit or self.n_rows):
            self.explain_failure()
            raise ValueError(f"Only {len(columns[0])} of the {self.n_rows} rows could be read.")
        return columns


def _present(cells: Array) -> list[str]:
    return [cell for cell in cells.tolist() if cell]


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
