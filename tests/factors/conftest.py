import pytest

from gsd_engine.factors.model import blas_threads


@pytest.fixture(scope="module")
def one_blas_thread():
    """The matrices are small, and on a busy machine BLAS's threads only wait for each other."""
    with blas_threads(1):
        yield
