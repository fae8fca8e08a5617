import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="package")
def one_blas_thread():
    """The matrices are small, and on a busy machine BLAS's threads only wait for each other."""
    import scipy.linalg  # noqa: F401  (it brings a second BLAS)

    with threadpool_limits(1):
        yield
