"""Lines as offsets into one buffer. A million strings would take longer than the fit."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from .table import blocks

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .table import Array

_LF, _CR = b"\n\r"
_PADDING = re.compile(r'("[^"]*")|^ +| +(?=[ \r\n]|$)')  # The group keeps a quoted cell.


class Lines:
    """Line i is the UTF-8 text `data[bounds[i]:bounds[i + 1]]`, with its line end."""

    def __init__(self, data: bytes, bounds: Array) -> None:
        self.data, self.bounds = data, bounds
        self._bytes = np.frombuffer(data, np.uint8)

    @classmethod
    def split(cls, data: bytes, first: int) -> Lines:
        """Split from the byte `first` on, at LF, CR LF and CR."""
        whole = cls(data, np.array([first, len(data)]))
        returns = whole._find(_CR)
        lone = returns[whole._at(returns + 1) != _LF]
        bounds = np.concatenate([whole._find(_LF) + 1, lone + 1, whole.bounds])
        bounds.sort(kind="stable")
        return cls(data, bounds[np.diff(bounds, prepend=-1) > 0])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, i: int) -> str:
        return self.data[self.bounds[i] : self.bounds[i + 1]].decode()

    def onward(self, first: int) -> Iterator[str]:
        for block in blocks(len(self) - first):
            bounds = self.bounds[first + block.start : first + block.stop + 1].tolist()
            yield from (self.data[start:stop].decode() for start, stop in pairwise(bounds))

    def squeezed(self) -> Lines:
        """Return the same lines without the spaces that align their cells."""
        lines = [_PADDING.sub(r"\1", line).encode() for line in self.onward(0)]
        return Lines(b"".join(lines), np.cumsum([0, *map(len, lines)]))

    def hold(self, character: str) -> bool:
        return self.data.find(character.encode(), self.bounds[0]) >= 0

    def counts(self, character: str) -> Array:
        """Return how often an ASCII character stands in each line."""
        return np.diff(self._find(ord(character)).searchsorted(self.bounds))

    @cached_property
    def ends(self) -> Array:
        """The offset at which each line's line end starts."""
        ends = self.bounds[1:].copy()
        for byte in (_LF, _CR):
            ends -= (self._at(ends - 1) == byte) & (ends > self.bounds[:-1])
        return ends

    def ending_with(self, text: str) -> Array:
        """Return whether each line has this text before its line end."""
        ends, tail = self.ends, text.encode()
        found: Array = np.all([self._at(ends - len(tail) + i) == b for i, b in enumerate(tail)], 0)
        return found

    def made_of(self, characters: str) -> Array:
        """Return whether each line holds nothing but these characters."""
        found = np.ones(len(self), bool)
        for offset in range(3):  # The first bytes rule out nearly every line.
            places = self.bounds[:-1] + offset
            found &= np.isin(self._at(places), [*characters.encode()]) | (places >= self.bounds[1:])
        for i in np.flatnonzero(found).tolist():
            found[i] = not self[i].lstrip(characters)
        return found

    def only(self, kept: Array) -> Iterator[bytes]:
        """Yield the text of the lines that a mask keeps, with LF for every line end."""
        for block in blocks(len(self)):
            edges = np.flatnonzero(np.diff(kept[block], prepend=False, append=False))
            for start, stop in self.bounds[edges + block.start].reshape(-1, 2).tolist():
                text = self.data[start:stop]
                yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if _CR in text else text

    def extended(self, endings: Array) -> Iterator[bytes]:
        """Yield all of `data`, with each line's ending put before its line end."""
        cuts = np.append(0, self.ends)
        for block in blocks(len(self)):
            spans = pairwise(cuts[block.start : block.stop + 1].tolist())
            added = endings[block].tolist()
            parts = 2 * added
            parts[::2], parts[1::2] = [self.data[start:stop] for start, stop in spans], added
            yield b"".join(parts)
        yield self.data[cuts[-1] :]

    def _at(self, places: Array) -> Array:
        return self._bytes.take(places, mode="clip")

    def _find(self, byte: int) -> Array:
        if not self.hold(chr(byte)):
            return np.empty(0, int)
        found = (
            np.flatnonzero(self._bytes[b] == byte) + b.start for b in blocks(len(self.data), 1)
        )
        return np.concatenate([*found])
