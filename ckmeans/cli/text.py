"""A text file as lines that encode back to the same bytes."""

from __future__ import annotations

import codecs
import gzip
import io
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path
    from typing import BinaryIO, TextIO

# What spreadsheets save. Among all codecs, a table's few accents often fit an exotic one best.
_ENCODINGS = (
    "ascii utf_8 utf_16 utf_16_le utf_16_be utf_32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255"
    " cp1256 cp1257 cp932 cp949 cp950 gb18030"
).split()
_BIG_ENDIAN = (codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_MARK = "\ufeff"


class Text(NamedTuple):
    lines: list[str]
    """Each with its own line end."""
    encoding: str
    mark: str
    """The byte-order mark, if there is one."""

    @classmethod
    def read(cls, file: BinaryIO, encoding: str | None) -> Text:
        data = file.read()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        encoding = _keeping_mark(encoding or _detect(data), data)
        try:
            lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline="").readlines()
        except UnicodeError as error:
            raise ValueError(
                f"The file is not {encoding} text. Name its encoding with --encoding."
            ) from error
        mark = _MARK if lines and lines[0].startswith(_MARK) else ""
        if mark:
            lines[0] = lines[0].removeprefix(mark)
        return cls(lines, encoding, mark)

    def create(self, path: Path) -> TextIO:
        """Open a new file that is encoded like this one."""
        binary = gzip.GzipFile(path, "wb", 6) if path.suffix.lower() == ".gz" else path.open("wb")
        file = io.TextIOWrapper(binary, self.encoding, newline="")
        file.write(self.mark)
        return file


def _detect(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise ValueError(
            "The file is not a CSV, TSV, Parquet or .npy table, or its encoding is unusual."
            " If it is text, name the encoding with --encoding."
        )
    return match.encoding


def _keeping_mark(encoding: str, data: bytes) -> str:
    """Return the form of a codec that neither drops nor adds a byte-order mark."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if data.startswith(_BIG_ENDIAN) else f"{name}-le"
    return name
