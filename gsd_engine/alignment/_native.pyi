from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

MAX_TOKENS: int

def align(
    reference_ids: NDArray[np.int32],
    reference_offsets: NDArray[np.int64],
    hypothesis_ids: NDArray[np.int32],
    hypothesis_offsets: NDArray[np.int64],
    sclite: bool,
    threads: int,
    report: Callable[[int], object],
    /,
) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]:
    """The flat tags, their offsets, and each pair's count of each tag."""
