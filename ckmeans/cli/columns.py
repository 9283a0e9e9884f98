"""Decides which of a table's columns are clustered, and why the others are not."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .cells import is_number
from .table import blocks, folded, take_columns, unnamed
from .terminal import listed

if TYPE_CHECKING:
    from argparse import Namespace

    from .table import Array, Table

_MOST_CATEGORIES = 100  # Each becomes a column.
_IDENTIFIER = re.compile(
    r"(.*[\W_])?(?i:id)|.*[a-z]I[Dd]|(?i:index|idx|row|no\.|nr\.?)|No|#"
    r"|Unnamed: 0|__index_level_0__"  # as pandas saves its index
)
_RESULT = re.compile(r"cluster(_[0-9]+)?(_class)?")


class Selection(NamedTuple):
    names: list[str]
    values: Array
    """With NaN where a value is missing."""
    left_out: list[tuple[str, str]]
    """Each a name and the reason."""


def find(table: Table, name: str) -> int:
    """Return the column that the user means by a name."""
    found = _matches(table, name)
    if len(found) > 1:
        raise ValueError(
            f"Several columns are named {name!r}. Pick one by its place:"
            f" {' or '.join(map(unnamed, found))}."
        )
    if not found:
        advice = "" if name.isascii() else " If those are garbled, give --encoding."
        names = listed([repr(name) for name in table.names])
        raise ValueError(f"No column is named {name!r}. The columns are {names}.{advice}")
    return found[0]


def _matches(table: Table, name: str) -> list[int]:
    columns = list(enumerate(table.names))
    return (
        [j for j, other in columns if other == name]
        or [j for j, other in columns if folded(other) == folded(name)]
        or [j for j, _ in columns if unnamed(j) == folded(name)]
    )


def _find_all(table: Table, lists: list[str]) -> list[int]:
    """Look up names that are joined by commas, and may hold commas themselves."""
    found = []
    for text in lists:
        parts = text.split(",")
        while parts:
            lengths = range(min(len(parts), 10), 1, -1)
            n = next((n for n in lengths if _matches(table, ",".join(parts[:n]))), 1)
            found.append(find(table, ",".join(parts[:n])))
            del parts[:n]
    return list(dict.fromkeys(found))


def select(table: Table, options: Namespace, seed_column: int | None) -> Selection:
    asked = _find_all(table, options.columns)
    everything = range(len(table.names))
    reasons = dict.fromkeys({*everything} - {*asked} if asked else (), "not in --columns")
    reasons |= dict.fromkeys(_find_all(table, options.exclude), "excluded")
    if seed_column is not None:
        reasons[seed_column] = "the seeds"
    candidates = [j for j in asked or everything if j not in reasons]
    if not candidates:
        raise ValueError("The options leave no column to cluster.")

    values = table.numbers(candidates)
    n_numbers, n_others = _census(values)
    numeric, texts = [], []
    for i, j in enumerate(candidates):
        column = values[:, i]
        if not n_numbers[i] and not n_others[i]:
            reasons[j] = "empty"
        elif not asked and _RESULT.fullmatch(table.names[j]):
            reasons[j] = "an earlier result"
        elif not asked and table.names[j] in table.not_features:
            reasons[j] = table.not_features[table.names[j]]
        elif n_others[i]:
            enough = 1 if asked else n_others[i]
            is_numeric = n_numbers[i] >= enough and not _is_identifier(table, j)
            reason = _check_text(table, j, column, is_numeric)
            if asked:
                texts.append(j)
            else:
                reasons[j] = reason
        elif not asked and _numbers_rows(column, _is_identifier(table, j)):
            reasons[j] = "numbers the rows"
        else:
            numeric.append(i)

    left_out = [(table.names[j], reasons[j]) for j in sorted(reasons)]
    parts = [_indicators(table, j) for j in texts]
    if numeric:
        names = [table.names[candidates[i]] for i in numeric]
        parts.insert(0, (names, take_columns(values, numeric)))
    if not parts:
        raise ValueError(
            f"No column is left to cluster: {describe(left_out)}. Ask for columns with --columns,"
            " or if they are split wrongly, give --separator."
        )
    values = np.hstack([part for _, part in parts]) if texts else parts[0][1]
    return Selection([name for names, _ in parts for name in names], values, left_out)


def describe(left_out: list[tuple[str, str]]) -> str:
    return ", ".join(f"{name} ({reason})" for name, reason in left_out)


def _census(values: Array) -> tuple[Array, Array]:
    """Count each column's numbers, and its cells that are neither numbers nor missing."""
    n_numbers, n_others = np.zeros((2, values.shape[1]), np.int64)
    for rows in blocks(*values.shape):
        finite = np.isfinite(values[rows])
        if finite.all():
            n_numbers += len(finite)
        else:
            n_numbers += finite.sum(axis=0)
            n_others += np.isinf(values[rows]).sum(axis=0)
    return n_numbers, n_others


def _check_text(table: Table, column: int, values: Array, is_numeric: bool) -> str:
    """Describe a column with cells that are no numbers, or raise if they were meant to be."""
    rows = np.flatnonzero(np.isinf(values))[:20].tolist()
    cells = [table.cell(row, column) for row in rows]
    where = f"In {table.place(rows[0])}, column {table.names[column]!r}, {cells[0][:60]!r}"
    if is_number(cells[0]) and (is_numeric or all(map(is_number, cells))):
        raise ValueError(
            f"{where} is not written like the other numbers. Mend it, name the decimal mark with"
            " --decimal, or leave the column out with --exclude."
        )
    if is_numeric:
        raise ValueError(
            f"{where} is not a finite number. Mend it, list it in --missing, or leave the column"
            f" out with --exclude.{table.advice(rows[0])}"
        )
    # The user may take these for numbers, and needs to see why they are not.
    if np.isfinite(values).any() or any(map(str.isdigit, cells[0])):
        return f"text, such as {cells[0][:30]!r}"
    return "text"


def _is_identifier(table: Table, column: int) -> bool:
    """Whether the name says so. pandas and R leave just the first cell of the header empty."""
    name = table.names[column]
    if column == 0 and name == unnamed(0):
        return table.names[1:2] not in ([], [unnamed(1)])
    return bool(_IDENTIFIER.fullmatch(name))


def _numbers_rows(values: Array, is_identifier: bool) -> bool:
    """Whether a column counts up by one, or is named as an identifier and has no value twice."""
    if is_identifier:
        exact = values[abs(values) < np.float64(2**53)]  # Longer ones may round to the same.
        return bool((exact % 1 == 0).all()) and len(np.unique(exact)) == len(exact)
    if len(values) < 3 or values[0] % 1:
        return False
    return all((np.diff(part.astype(float)) == 1).all() for part in (values[:9], values))


def _indicators(table: Table, column: int) -> tuple[list[str], Array]:
    """Return a 0/1 column for each of the texts in a column."""
    name = table.names[column]
    texts, codes = table.categories(column)
    if len(texts) > _MOST_CATEGORIES:
        raise ValueError(
            f"Column {name!r} holds {len(texts):,} different texts, and at most"
            f" {_MOST_CATEGORIES} can be clustered as categories. Take it out of --columns."
        )
    values = (codes[:, None] == np.arange(len(texts))).astype(float)
    values[codes < 0] = np.nan
    return [f"{name}={text}" for text in texts], values
