"""Builds the extension modules. pyproject.toml has the rest."""

import os
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

CORE = Path("ckmeans/_core")

# Results are the same on every machine only if no multiply and add are fused unasked.
EXACT = ["-ffp-contract=off", "-fno-fast-math"]
# These change no value, and let loops vectorise.
FAST = ["-O3", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math"]
UNIX_FLAGS = [*EXACT, *FAST, "-g0"]
MSVC_FLAGS = ["/O2", "/std:c11", "/fp:precise"]


class Build(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        openmp = ["/openmp"] if msvc else self.find_openmp()
        for extension in self.extensions:
            extension.extra_compile_args += MSVC_FLAGS if msvc else UNIX_FLAGS
            if extension.name.endswith(".team"):
                extension.extra_compile_args += openmp
                extension.extra_link_args += [] if msvc else openmp
        super().build_extensions()

    def find_openmp(self) -> list[str]:
        flags = ["-fopenmp"]
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint main(void) { omp_get_wtime(); }\n")
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=flags)
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=flags)
            except (CompileError, LinkError):
                self.warn("the compiler has no OpenMP, so ckmeans will use one thread")
                return []
        return flags


def extension(source: Path) -> Extension:
    kernels = sorted(CORE.glob("kernels/*.c")) if source.stem == "call" else []
    return Extension(
        f"ckmeans._core.{source.stem}",
        [path.as_posix() for path in (source, *kernels)],
        include_dirs=[str(CORE)],
        depends=[path.as_posix() for path in sorted(CORE.rglob("*.h"))],
    )


setup(
    cmdclass={"build_ext": Build},
    ext_modules=cythonize(
        [extension(source) for source in sorted(CORE.glob("*.pyx"))],
        build_dir="build",
        compiler_directives={"language_level": 3, "cdivision": True, "auto_pickle": False},
    ),
)
