"""Fails unless ckmeans comes from an installed wheel that has OpenMP.

The tests pass without either, so they would not notice.
"""

import platform
import sys
from pathlib import Path

import numpy
import scipy

import ckmeans
from ckmeans._core import call

print(f"Python {platform.python_version()}, NumPy {numpy.__version__}, SciPy {scipy.__version__}")
ckmeans.show_config()
*_, openmp = call.build_info()
if not Path(ckmeans.__file__).resolve().is_relative_to(Path(sys.prefix).resolve()):
    sys.exit(f"{ckmeans.__file__} is not an installed copy.")
if not openmp:
    sys.exit("The wheel was built without OpenMP.")
