"""The `cpu` backend: vectorised Numba kernels on a thread pool."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime import Runtime
from ...vectors import Rows
from ..backend import Ranking
from . import join, layout, prefixes, scan

_BATCH_CELLS = 1 << 14  # query terms that share one pass over the documents
_BATCH_WORK = 2 * 10**10  # query terms times documents: a fraction of a second, for Ctrl-C


class CpuBackend:
    name = "cpu"

    def __init__(self, documents: Rows, runtime: Runtime) -> None:
        self.documents = documents

    def state(self) -> dict[str, Any]:
        return {}

    @classmethod
    def from_state(cls, documents: Rows, state: dict[str, Any], runtime: Runtime) -> "CpuBackend":
        return cls(documents, runtime)

    @cached_property
    def _layout(self) -> layout.Layout:
        return layout.build(self.documents)

    def search(self, queries: Rows, k: int, floor: NDArray[np.int64], runtime: Runtime) -> Ranking:
        shape = len(queries), k
        ids, scores = np.full(shape, -1, np.int32), np.zeros(shape, np.int64)
        index = self._layout

        def search_batch(part: slice) -> None:
            scan.search(index, self.documents, queries[part], floor[part], ids[part], scores[part])

        cells = min(_BATCH_CELLS, _BATCH_WORK // len(self.documents))
        runtime.map(search_batch, runtime.split(queries.offsets, 256, cells), "searching")
        return ids, scores
