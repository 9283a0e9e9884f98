"""The compiler for the C API's tests, which skip without one."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

SOURCES = Path(__file__).parent / "capi"
PYTHON_INCLUDE = Path(sysconfig.get_paths()["include"])


def need_compiler(name="cc"):
    if os.name != "posix" or not shutil.which(name):
        pytest.skip(f"needs {name}")
    if not (PYTHON_INCLUDE / "Python.h").exists():
        pytest.skip("needs Python.h")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_library(source, target, *flags, compiler="cc"):
    need_compiler(compiler)
    unresolved = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
    run(compiler, "-shared", "-fPIC", "-pthread", *unresolved, *flags, source, "-o", target)
