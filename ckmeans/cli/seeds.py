"""Turns a column of classes into what `SeededKMeans` takes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .table import Array, Table

# A frame with gaps saves the class 2 as 2.0.
_WHOLE = re.compile(r"(-?[0-9]{1,18})(?:[.,]0*)?")


class Seeds(NamedTuple):
    y: Array
    """A whole number for each class, and -1 for a row that has none."""
    texts: dict[int, str]
    """Each of those numbers' class, as the table writes it."""


def read_seeds(table: Table, column: int, complete: Array) -> Seeds:
    values, codes = table.categories(column)
    numbers = [int(match[1]) if (match := _WHOLE.fullmatch(value)) else None for value in values]
    # Numbered classes keep their numbers, which may then be their clusters' too.
    keys = numbers
    if None in numbers:
        keys = [-1 if number == -1 else code for code, number in enumerate(numbers)]
    y = np.array([*keys, -1])[codes][complete]
    texts = {key: value for key, value in zip(keys, values, strict=True) if key not in (None, -1)}
    name = table.names[column]
    if not texts:
        raise ValueError(f"Column {name!r} gives no row a class, so there are no seeds.")
    if lost := texts.keys() - np.unique(y).tolist():
        raise ValueError(
            f"Every row of class {texts[min(lost)]!r} in column {name!r} has a missing value, so"
            " the class has no seed. Fill one in, or leave out its column with --exclude."
        )
    return Seeds(y, texts)
