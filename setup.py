import sys
from glob import glob

from pybind11.setup_helpers import Pybind11Extension
from setuptools import setup

# Some Pythons build extensions with -O2, which leaves the kernel's inner loops rolled.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-pthread"]

setup(
    ext_modules=[
        Pybind11Extension(
            "gsd_engine.alignment._native",
            sorted(glob("csrc/*.cpp")),
            depends=sorted(glob("csrc/*.hpp")),
            cxx_std=17,
            extra_compile_args=FLAGS,
            extra_link_args=FLAGS,
        )
    ]
)
