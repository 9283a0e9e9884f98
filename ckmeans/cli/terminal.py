"""All printing. Names and cells come from files, so none may act on the terminal."""

from __future__ import annotations

import shutil
import sys
import unicodedata
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence


def show(lines: Iterable[str], stream: TextIO) -> None:
    text = "".join(f"{printable(line)}\n" for line in lines)
    encoding = stream.encoding or "utf-8"
    progress("")
    print(text.encode(encoding, "backslashreplace").decode(encoding), end="", file=stream)
    stream.flush()


def tell(message: str) -> None:
    show([f"ckmeans: {message}"], sys.stderr)


def is_watched() -> bool:
    return sys.stderr.isatty()


def progress(status: str) -> None:
    """Replace the status line, if there is a terminal to show it."""
    if is_watched():
        room = shutil.get_terminal_size().columns - 1
        print(f"\r{printable(status):{room}.{room}}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def stage(status: str) -> Iterator[None]:
    progress(status)
    try:
        yield
    finally:
        progress("")


def printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in text)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def listed(items: Sequence[str], most: int = 30) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def grid(rows: Sequence[Sequence[str]]) -> list[str]:
    """Align a table: its first column to the left, and the others to the right."""
    columns = []
    for j, column in enumerate(zip(*rows, strict=True)):
        cells = [printable(cell) for cell in column]
        room = max(map(_width, cells))
        pads = [" " * (room - _width(cell)) for cell in cells]
        columns.append([p + c if j else c + p for c, p in zip(cells, pads, strict=True)])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _width(text: str) -> int:
    spacing = (c for c in text if not unicodedata.combining(c))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)
