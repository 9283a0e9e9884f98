from setuptools import Extension, setup

import ckmeans

setup(ext_modules=[Extension("embed_c", ["embed_c.c"], include_dirs=[ckmeans.get_include()])])
