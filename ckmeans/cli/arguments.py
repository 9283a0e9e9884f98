"""The command's options."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from .. import __version__

FILLS = ["k-means++", "min-max", "robin"]
STARTS = [*FILLS, "random", "random-partition"]


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("ckmeans", description="Fast, exact k-means.")
    parser.add_argument("--version", action="version", version=f"ckmeans {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    fit = commands.add_parser("fit", help="cluster the rows of a table")
    quantize = commands.add_parser("quantize", help="reduce an image to a palette")
    _add_fit(fit)
    _add_table_format(fit)
    _add_quantize(quantize)
    for command in (fit, quantize):
        command.add_argument(
            "--random-state", type=_whole, default=0, metavar="N", help="default: 0"
        )
    options = parser.parse_args(argv)
    if options.command == "fit":
        _check_fit(fit, options)
    return options


def _add_fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="a CSV, TSV, Parquet or .npy file")
    add("-k", type=_count, metavar="N|auto", help="the number of clusters")
    add("-o", "--output", type=Path, metavar="OUT.csv", help="write the rows with their clusters")
    add("--columns", action="append", default=[], metavar="A,B", help="use only these columns")
    add("--exclude", action="append", default=[], metavar="A,B", help="leave these columns out")
    add("--standardize", action="store_true", help="give every column the same variance")
    add("--seed-column", metavar="NAME", help="start from the rows that have a class here")
    add("--keep-seeds", action="store_true", help="hold those rows in their class")
    add("--init", choices=STARTS, metavar="NAME", help=f"the start: {', '.join(STARTS)}")
    add("--steps", action="store_true", help="print each iteration")
    add("--plot", type=Path, metavar="OUT.png", help="draw the clusters")
    add("--json", action="store_true", help="print the result as one JSON object")


def _add_table_format(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how the table is written, if not as detected").add_argument
    add("--encoding", type=_encoding, metavar="NAME", help="such as utf-8 or cp1252")
    add("--separator", type=_separator, metavar="CHAR", help="between cells; 'tab' for a tab")
    add("--decimal", choices=[".", ","], metavar="CHAR", help="the decimal mark: . or ,")
    add("--skip", type=_whole, metavar="N", help="lines above the header")
    add("--header-rows", type=_whole, metavar="N", help="0 if there is no header")
    add("--footer", type=_whole, metavar="N", help="lines below the table, blank ones aside")
    add("--missing", metavar="A,B", help="the cells that mean no value, besides empty ones")


def _add_quantize(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    colors = partial(_whole, low=1, high=256)
    add("image", type=Path, metavar="IMAGE", help="any image that Pillow opens")
    add("-k", type=colors, required=True, metavar="N", help="the number of colours, up to 256")
    add("-o", "--output", type=Path, required=True, metavar="OUT.png", help="the palette PNG")


def _check_fit(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if options.seed_column is not None:
        if options.init not in (None, *FILLS):
            parser.error(f"with --seed-column, --init must be one of {', '.join(FILLS)}")
    elif options.keep_seeds:
        parser.error("--keep-seeds needs --seed-column")
    elif options.k is None:
        parser.error("give the number of clusters with -k N, or use -k auto")


def _whole(text: str, low: int = 0, high: int = 2**63 - 1) -> int:
    if not text.isdecimal() or int(text) < low:
        raise argparse.ArgumentTypeError(f"must be a whole number from {low} up, not {text!r}")
    if int(text) > high:
        raise argparse.ArgumentTypeError(f"must be at most {high}, not {text}")
    return int(text)


def _count(text: str) -> int | str:
    return text if text == "auto" else _whole(text, low=1)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding") from None
    return name


def _separator(text: str) -> str:
    text = "\t" if text in ("tab", r"\t") else text
    if len(text.encode(errors="replace")) != 1 or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"must be one ASCII character or 'tab', not {text!r}")
    return text
