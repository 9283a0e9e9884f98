"""However the command ends, there is no traceback, and nothing is lost or half written."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from test_cli_runner import failure, fit, in_empty_folder, refusal, save  # noqa: F401

TABLE = "x,y\n0,0\n0,1\n4,0\n4,1\n"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.fixture
def table():
    pytest.importorskip("duckdb")
    pytest.importorskip("charset_normalizer")
    return Path(save(TABLE))


@pytest.fixture
def array():
    np.save("in.npy", np.random.default_rng(0).random((3000, 50)))
    return Path("in.npy")


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([sys.executable, "-m", "ckmeans", *map(str, arguments)], **options)


def test_a_warning_does_not_import_scikit_learn():
    np.save("in.npy", np.ones((4, 2)))
    process = start("fit", "in.npy", "-k", 2, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    err = process.communicate()[1]
    assert "warning: Only 1 of the 2 clusters" in err
    assert "sklearn.base" not in err


def test_only_the_command_imports_its_dependencies(run_python):
    code = """
        import sys, ckmeans, ckmeans.cli
        print({"charset_normalizer", "duckdb", "matplotlib", "PIL"} & {*sys.modules})
    """
    assert run_python(code) == "set()"


@pytest.mark.parametrize(
    ("package", "arguments", "extra"),
    [
        ("duckdb", "fit in.npy -k 2 -o out.csv", "cli"),
        ("charset_normalizer", "fit in.csv -k 2", "cli"),
        ("PIL", "quantize in.png -k 2 -o out.png", "cli"),
        ("matplotlib", "fit in.npy -k 2 --plot out.png", "plot"),
    ],
)
def test_a_missing_extra_is_named_with_its_command(run_python, array, package, arguments, extra):
    save(TABLE)
    code = f"""
        import sys
        sys.modules[{package!r}], sys.stderr = None, sys.stdout
        from ckmeans.cli import main
        assert main({arguments.split()}) == 1
    """
    assert run_python(code).endswith(f'pip install ".[{extra}]"')


@posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_the_input_is_never_the_output(table, link):
    link(Path("alias.csv"), table)
    for name in (table, table.absolute(), "alias.csv"):
        assert "is the input" in refusal(table, "-o", name)


def test_unusable_paths_are_named(table):
    assert "Cannot write nowhere" in refusal(table, "-o", Path("nowhere", "out.csv"))
    assert "It is a folder" in refusal(table, "-o", ".")
    assert "absent.csv: No such file" in failure("fit", "absent.csv", "-k", 2)


def test_a_full_disk_leaves_the_earlier_output(table, monkeypatch):
    def fill(self, path, pieces):
        path.write_bytes(next(pieces))
        raise OSError(errno.ENOSPC, "No space left on device")

    save("earlier", "out.csv")
    monkeypatch.setattr("ckmeans.cli.text.Text.save", fill)
    assert "No space left" in refusal(table)


@posix
def test_a_replaced_output_keeps_its_permissions_and_links(table):
    Path(save("earlier", "private.csv")).chmod(0o600)
    Path("out.csv").symlink_to("private.csv")
    fit(table, "-o", "out.csv")
    assert Path("private.csv").read_text().startswith("x,y,cluster\n")
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


@posix
def test_pipes_are_read_and_written(table):
    process = start("fit", "/dev/stdin", "-k", 1, "-o", "/dev/stdout", stdin=subprocess.PIPE)
    out, err = process.communicate(TABLE)
    assert out == "x,y,cluster\n0,0,0\n0,1,0\n4,0,0\n4,1,0\n"
    assert "Read 4 rows" in err


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_leaves_nothing(table, array, name):
    # The steps overfill the pipe, so the fit cannot end before the signal.
    process = start("fit", array, "-k", 100, "--steps", "--init", "random", "-o", "out.csv")
    process.stdout.readline()
    process.send_signal(getattr(signal, name))
    assert (process.communicate()[1], process.returncode) == ("ckmeans: interrupted.\n", 130)
    assert {*Path().iterdir()} == {table, array}


@posix
def test_a_closed_pipe_ends_it_quietly(array):
    reader, writer = os.pipe()
    os.close(reader)
    process = start("fit", array, "-k", 2, stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 141)


def test_a_terminal_without_accents_gets_escapes(table):
    table = save(TABLE.replace("x", "é"))
    process = start("fit", table, "-k", 2, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert r"Columns used: \xe9, y" in process.communicate()[0]
