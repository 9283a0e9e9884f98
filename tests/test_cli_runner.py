"""For the other tests of the command: runs it in this process, and in an empty folder."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from ckmeans.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """It applies to every test of a module that imports it."""
    monkeypatch.chdir(tmp_path)


class Run(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments, err=None):
    out, err = io.StringIO(), err or io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([*map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
    return Run(status, out.getvalue(), err.getvalue())


def save(content, name="in.csv"):
    """Return the name of a file with this content. A path stands for itself."""
    if isinstance(content, Path):
        return content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def fit(table, *options):
    """Return the JSON result of a fit that succeeds. Unless the options say so, k is 2."""
    done = run("fit", save(table), "-k", 2, "--json", *options)
    assert done.status == 0, done.err
    return json.loads(done.out)


def failure(*arguments):
    """Return the one message of a run that fails, and check that it changed no file."""
    before = _files()
    done = run(*arguments)
    assert (done.status, done.out) == (1, "")
    assert _files() == before
    [message] = [line for line in done.err.splitlines() if "warning:" not in line]
    return message


def refusal(table, *options):
    return failure("fit", save(table), "-k", 2, "-o", "out.csv", *options)


def _files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
