"""The `ckmeans` command. Here every way that it can end becomes a message and an exit status."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
import warnings
from importlib import import_module

from . import arguments, terminal

EXTRAS = dict.fromkeys(["charset_normalizer", "duckdb", "PIL", "pyarrow"], "cli")
EXTRAS["matplotlib"] = "plot"
INTERRUPTED, CLOSED_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE


def run() -> None:
    """Be the process."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, io.StringIO())
    # Its warning class, which is taken where it is installed, would cost a second to import.
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
    # Modules are nearly all the objects that there are. Frozen, they are not searched for garbage.
    gc.freeze()
    status = main()
    gc.freeze()
    if status:
        # What could not be printed is still buffered, and would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    """Run the command with these arguments, and return its exit status."""
    options = arguments.parse(argv)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: terminal.tell(f"warning: {message}")
            import_module(f".{options.command}", __name__).run(options)
    except BrokenPipeError:
        return CLOSED_PIPE
    except KeyboardInterrupt:
        terminal.tell("interrupted.")
        return INTERRUPTED
    except Exception as error:
        terminal.tell(f"error: {_explain(error)}")
        return 1
    return 0


def _explain(error: BaseException) -> str:
    if isinstance(error, ImportError) and (package := str(error.name).split(".")[0]) in EXTRAS:
        install = f'pip install ".[{EXTRAS[package]}]"'
        return f"This needs {package}. In a clone of ckmeans-core, run: {install}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this input."
    return str(error).partition("\n")[0] or type(error).__name__
