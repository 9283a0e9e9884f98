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
    """Each row's class, or -1."""
    texts: dict[int | str, str]
    """Each class as the table writes it."""


def read_seeds(table: Table, column: int, complete: Array) -> Seeds:
    values, codes = table.categories(column)
    numbers = [int(match[1]) if (match := _WHOLE.fullmatch(value)) else None for value in values]
    numbered = None not in numbers
    # Numbered classes stay numbers, which may then be their clusters' too.
    classes: list[int | str] = [
        value if number is None or (number != -1 and not numbered) else number
        for value, number in zip(values, numbers, strict=True)
    ]
    y = np.array([*classes, -1], object)[codes[complete]]
    texts = {key: value for key, value in zip(classes, values, strict=True) if key != -1}
    name = table.names[column]
    if not texts:
        raise ValueError(f"Column {name!r} gives no row a class, so there are no seeds.")
    if lost := texts.keys() - set(y):
        raise ValueError(
            f"Every row of class {texts[min(lost)]!r} in column {name!r} has a missing value, so"
            " the class has no seed. Fill one in, or leave out its column with --exclude."
        )
    return Seeds(y, texts)
