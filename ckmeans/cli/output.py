"""Files are written whole or not at all, and never over the input."""

from __future__ import annotations

import errno
import os
import shutil
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from collections.abc import Iterator


@contextmanager
def drafts(source: Path, *targets: Path | None) -> Iterator[dict[Path, Path]]:
    """Yield a path to write in place of each target, and publish them if all goes well.

    A target that cannot be written fails here, before the work is done.
    """
    with ExitStack() as stack:
        paths: dict[Path, Path] = {}
        for target in filter(None, targets):
            if target.exists() and target.samefile(source):
                raise ValueError(f"{target} is the input. Give the output another name.")
            if any(target.resolve() == other.resolve() for other in paths):
                raise ValueError(f"{target} is named for two outputs. Give each its own name.")
            paths[target] = Path(stack.enter_context(_folder_for(target)), target.name)
        yield paths
        for target, draft in paths.items():
            _publish(draft, target)


def stream_beside(target: Path | None) -> TextIO:
    """Return where to print, so as not to mix with an output such as /dev/stdout."""
    with suppress(OSError):
        if target and os.path.samestat(target.stat(), os.fstat(sys.stdout.fileno())):
            return sys.stderr
    return sys.stdout


def _folder_for(target: Path) -> TemporaryDirectory[str]:
    try:
        if target.is_dir():
            raise OSError(errno.EISDIR, "It is a folder")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "It is read-only")
        # Only within one file system is a rename atomic.
        beside = None if _is_stream(target) else target.resolve().parent
        return TemporaryDirectory(prefix=".ckmeans-", dir=beside)
    except OSError as error:
        raise ValueError(f"Cannot write {target}: {error.strerror}.") from error


def _publish(draft: Path, target: Path) -> None:
    if _is_stream(target):
        with draft.open("rb") as source, target.open("wb") as stream:
            shutil.copyfileobj(source, stream)
        return
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target.resolve())


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()
