"""How numbers and missing values are written. The patterns suit both Python and DuckDB."""

from __future__ import annotations

import math
import re

MISSING = ("na", "n/a", "#n/a", "#na", "<na>", "nan", "null", "?")
UNITS = "$€£¥₹%"
SPACES = " \t\xa0\u202f"
_OTHER_MARK = {".": ",", ",": "."}


def missing_words(option: str | None) -> list[str]:
    words = MISSING if option is None else option.split(",")
    return ["", *(word.strip().lower() for word in words)]


def number_pattern(mark: str) -> str:
    """Match a number with this decimal mark, and perhaps with its thousands grouped."""
    group = f"[{_OTHER_MARK[mark]}'\u2019 \xa0\u202f]"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    return f"[-+\u2212]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"


_NUMBER = re.compile("|".join(map(number_pattern, _OTHER_MARK)))
_WITHOUT_UNITS = str.maketrans("", "", UNITS)


def is_number(cell: str) -> bool:
    """Whether the cell is a number by either decimal mark, with or without a unit."""
    return bool(_NUMBER.fullmatch(cell.translate(_WITHOUT_UNITS).strip()))


def to_number(cell: str, mark: str) -> float:
    """Return a cell's value by this decimal mark, or NaN if it has none."""
    cell = cell.translate(_WITHOUT_UNITS).strip()
    if not re.fullmatch(number_pattern(mark), cell):
        return math.nan
    return float(re.sub(f"[^-+0-9eE{mark}]", "", cell.replace("\u2212", "-")).replace(",", "."))


def common_unit(cells: list[str]) -> str:
    """Return the currency or percent sign that most of the numbers carry, if any."""
    text = "".join(cells)
    for unit in UNITS:
        if unit in text:
            numbers = [*filter(is_number, cells)]
            if 0 < len(numbers) <= 2 * sum(unit in cell for cell in numbers):
                return unit
    return ""
