import os
import signal
import subprocess
import sys
import textwrap
import threading
import warnings

import pytest
import samples

import ckmeans
from ckmeans._core import call


def pytest_addoption(parser):
    parser.addoption("--thin", type=int, default=1, help="take 1 in N seeds and kinds of data")


def pytest_collection_modifyitems(config, items):
    def is_left_out(item):
        params = getattr(getattr(item, "callspec", None), "params", {})
        kind = params.get("kind")
        number = samples.KINDS.index(kind) if kind in samples.KINDS else params.get("seed", 0)
        return number % config.getoption("thin") != 0

    config.hook.pytest_deselected(items=list(filter(is_left_out, items)))
    items[:] = [item for item in items if not is_left_out(item)]


def pytest_configure():
    """A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C need it."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def spread():
    """Whether narrow sparse rows take the dense kernels, as they do for users.

    A file of small sparse cases overrides it, to reach the sparse kernels.
    """
    return True


@pytest.fixture(autouse=True)
def configure(spread):
    """Cap the instruction set or force a path, for one test."""
    cap = os.environ.get("CKMEANS_ISA")
    call.configure(cap, None, spread, rest=False)
    yield lambda isa=cap, path=None: call.configure(isa, path, spread, rest=False)
    call.configure(cap)


@pytest.fixture(params=[None, *samples.PATHS])
def each_path(request, configure):
    configure(path=request.param)


@pytest.fixture
def allow_empty_clusters():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ckmeans.ConvergenceWarning)
        yield


@pytest.fixture
def run_python(tmp_path):
    """Run code in a new process, and return what it printed."""

    def run(code, **environment):
        done = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(code)],
            env={**os.environ, **environment},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
