"""The `cpu` backend: vectorised Numba kernels on a thread pool."""

import os
import numpy as np
from numpy.typing import NDArray

from ...runtime import Runtime
from ...vectors import Rows
from ..backend import Ranking
from . import join, layout, prefixes, scan

_BATCH_CELLS = int(os.environ.get("BATCH", 1 << 14))  # query terms that share one pass over the documents
_BATCH_WORK = 2 * 10**10  # query terms times documents: a fraction of a second, for Ctrl-C
_BYTES_PER_NEIGHBOUR = 32


class CpuBackend:
    name = "cpu"

    def __init__(self, documents: Rows, runtime: Runtime) -> None:
        self.documents = documents
        self.layout = layout.build(documents)

    def search(self, queries: Rows, k: int, floor: NDArray[np.int64], runtime: Runtime) -> Ranking:
        ids, scores = np.full((len(queries), k), -1, np.int32), np.zeros((len(queries), k), np.int64)

        def search_batch(part: slice) -> None:
            scan.search(self.layout, self.documents, queries[part], floor[part], ids[part], scores[part])

        cells = min(_BATCH_CELLS, _BATCH_WORK // len(self.documents))
        runtime.map(search_batch, runtime.split(queries.offsets, 256, cells), "searching")
        return ids, scores
