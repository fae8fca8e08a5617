from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

MAX_TOKENS: int

_Paths = tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]

def align(
    reference_ids: NDArray[np.int32],
    reference_offsets: NDArray[np.int64],
    hypothesis_ids: NDArray[np.int32],
    hypothesis_offsets: NDArray[np.int64],
    sclite: bool,
    threads: int,
    report: Callable[[int], object],
    /,
) -> _Paths:
    """The flat tags, their offsets, and each pair's count of each tag."""

def distances(
    reference_ids: NDArray[np.int32],
    reference_offsets: NDArray[np.int64],
    hypothesis_ids: NDArray[np.int32],
    hypothesis_offsets: NDArray[np.int64],
    threads: int,
    report: Callable[[int], object],
    /,
) -> NDArray[np.int64]:
    """Each pair's fewest errors."""

def align_graphs(
    reference_ids: NDArray[np.int32],
    reference_offsets: NDArray[np.int64],
    reference_kinds: NDArray[np.int32],
    hypothesis_ids: NDArray[np.int32],
    hypothesis_offsets: NDArray[np.int64],
    hypothesis_kinds: NDArray[np.int32],
    spellings: list[str],
    sclite: bool,
    threads: int,
    report: Callable[[int], object],
    /,
) -> tuple[_Paths, NDArray[np.bool_], NDArray[np.bool_]]:
    """The same, and which symbols of each side lie on the paths.

    `spellings` must cover the ids of every pair in which some kind is not PLAIN.
    """
