"""A text file in any encoding, as UTF-8 that encodes back to the same bytes."""

from __future__ import annotations

import codecs
import gzip
from typing import TYPE_CHECKING, NamedTuple

from .lines import Lines

if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path
    from typing import BinaryIO

    from charset_normalizer import CharsetMatch

UTF_8 = ("ascii", "utf-8")
# What spreadsheets save. Among all codecs, a table's few accents often fit an exotic one best.
_ENCODINGS = (
    "ascii utf_8 utf_16 utf_16_le utf_32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255"
    " cp1256 cp1257 cp932 cp949 cp950 gb18030"
).split()
_BIG_ENDIAN = (codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class Text(NamedTuple):
    lines: Lines
    encoding: str

    @classmethod
    def read(cls, file: BinaryIO, encoding: str | None) -> Text:
        data = file.read()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        codec = _keeping_mark(encoding or _detect(data), data)
        try:
            if encoding or codec not in UTF_8:  # Detection has checked every byte.
                data = data.decode(codec).encode()
        except UnicodeError as error:
            raise ValueError(
                f"The file is not {codec} text. Name its encoding with --encoding."
            ) from error
        first = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
        return cls(Lines.split(data, first), codec)

    def save(self, path: Path, pieces: Iterable[bytes]) -> None:
        """Write UTF-8 pieces to a file that is encoded like this one."""
        if self.encoding not in UTF_8:
            pieces = codecs.iterencode(map(bytes.decode, pieces), self.encoding)
        with gzip.open(path, "wb", 6) if path.suffix.lower() == ".gz" else path.open("wb") as file:
            file.writelines(pieces)


def _detect(data: bytes) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(data, threshold=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if not matches:
        raise ValueError(
            "The file is not a CSV, TSV, Parquet or .npy table, or its encoding is unusual."
            " If it is text, name the encoding with --encoding."
        )
    return min(matches, key=_rank).encoding


def _rank(match: CharsetMatch) -> tuple[bool, float, bool]:
    # The library ranks for prose. It takes a table of prices in UTF-8 for Japanese, and among
    # code pages that fit equally it does not prefer the commonest.
    names = match.could_be_from_charset
    return "utf_8" not in names, round(match.chaos, 2), "cp1252" not in names


def _keeping_mark(encoding: str, data: bytes) -> str:
    """Return the form of a codec that neither drops nor adds a byte-order mark."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if data.startswith(_BIG_ENDIAN) else f"{name}-le"
    return name
