import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import ckmeans

# Apple's compiler has no OpenMP, and without it `prange` is a plain loop.
openmp = {"win32": ["/openmp"], "darwin": []}.get(sys.platform, ["-fopenmp"])
extension = Extension(
    "embed_cython",
    ["embed_cython.pyx"],
    include_dirs=[ckmeans.get_include()],
    extra_compile_args=openmp,
    extra_link_args=[] if sys.platform == "win32" else openmp,
)
# Cython looks for ckmeans/capi.pxd on sys.path, where an editable install may not be.
package_root = str(Path(ckmeans.__file__).parents[1])
setup(ext_modules=cythonize([extension], build_dir="build", include_path=[package_root]))
