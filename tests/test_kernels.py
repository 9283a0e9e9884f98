"""Builds kernels/check.c for each instruction set, and runs it, under emulation if need be."""

import os
import platform
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

HERE = Path(__file__).parent / "kernels"
KERNELS = HERE.parents[1] / "ckmeans" / "_core" / "kernels"
FLAGS = ["-Wall", "-Wextra", "-Werror", "-ffp-contract=off", "-fno-trapping-math", f"-I{KERNELS}"]
# The package itself covers optimised x86-64 code, and compiling it takes a minute.
OPTIMIZATION = {"aarch64": "-O3", "x86_64": "-O1"}
SOURCES = [HERE / "check.c", *sorted(KERNELS.glob("*.c"))]

pytestmark = pytest.mark.emulated


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def output_of(*command):
    require(shutil.which(command[0]), command[0])
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @cache
    def build(machine, *flags):
        program = tmp_path_factory.mktemp("kernels") / "check"
        compiler = f"{machine}-linux-gnu-gcc"
        output_of(compiler, *FLAGS, *flags, *SOURCES, "-static", "-lm", "-o", program)
        return program

    return build


@pytest.mark.parametrize(
    ("machine", "cpu", "cap", "chosen"),
    [
        ("aarch64", "max", "", "neon int8"),
        ("aarch64", "cortex-a53", "", "neon"),
        ("aarch64", "max", "portable", "portable"),
        ("x86_64", "Haswell", "", "avx2 int8"),
        ("x86_64", "Haswell,-xsave", "", "portable"),  # the OS would not save the registers
        ("x86_64", "Nehalem", "avx512", "portable"),
    ],
)
def test_under_qemu(machine, cpu, cap, chosen, build):
    require(shutil.which(f"qemu-{machine}"), f"qemu-{machine}")
    assert (
        output_of(f"qemu-{machine}", "-cpu", cpu, build(machine, OPTIMIZATION[machine]), cap)
        == chosen
    )


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 compiler's headers")
def test_avx512_on_simde(build):
    """qemu has no AVX-512."""
    require(Path("/usr/include/simde").is_dir(), "SIMDe")
    emulation = ["-DUSING(features)=", "-DEMULATED=ck_avx512", f"-isystem{HERE / 'emulated'}"]
    assert output_of(build("x86_64", "-O1", "-Wno-psabi", *emulation), "") == "avx512 int8"
