"""An index over any backend, with everything that must be the same on all of them."""

import math
import os
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, at_least
from ..jit import I32, I64, I32Table, I64Table, OutI32Table, OutI64Table, inline, kernel
from ..ragged import offsets_of
from ..runtime import Runtime
from ..vectors import SCORE_ONE, WEIGHT_ONE, RowArrays, Rows
from . import registry
from .backend import Backend
from .distinct import Distinct, distinct
from .exact import score_pairs


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Row i lists query i's neighbours, best first, padded with an id of -1 and a score of 0."""

    ids: Any
    scores: Any
    backend: str

    def __repr__(self) -> str:
        queries, k = self.ids.shape
        return f"Neighbours({queries:,} queries, k={k}, backend={self.backend!r})"


class Index:
    """Exact cosine search of a fixed set of documents.

    Backends see each distinct document and each distinct query once. The k + 1 best distinct
    documents always hold the k best documents other than an excluded one.
    """

    def __init__(
        self,
        documents: Rows,
        backend: registry.BackendLike = "auto",
        runtime: Runtime | None = None,
    ) -> None:
        self.runtime = runtime or Runtime()
        if backend != "auto":
            registry.factory(backend)
        self.backend = backend
        self.documents = documents
        self.distinct = distinct(documents, self.runtime)
        self._members = np.argsort(self.distinct.groups, kind="stable").astype(np.int32)
        self._member_offsets = offsets_of(np.bincount(self.distinct.groups))
        self._unique = _firsts(documents, self.distinct)
        self._built: dict[Any, Backend] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self.documents)

    def search(
        self,
        queries: Rows,
        k: int,
        *,
        exclude: NDArray[np.integer] | None = None,
        likely: NDArray[np.int32] | None = None,
        runtime: Runtime | None = None,
    ) -> Neighbours:
        """The k nearest documents to each query, leaving out document `exclude[i]` for query i.

        `likely` lists, per query, documents that probably score well; it only saves time.
        """
        at_least(1, k=k)
        runtime = runtime or self.runtime
        if queries.width != self.documents.width:
            raise InputError(
                f"queries have {queries.width:,} columns but documents {self.documents.width:,}"
            )
        ids, scores = np.full((len(queries), k), -1, np.int32), np.zeros((len(queries), k), np.int64)
        if not len(queries.terms) or not len(self.documents.terms):
            return Neighbours(ids, scores.astype(float), "cpu")
        same = queries is self.documents
        repeats = self.distinct if same else distinct(queries, runtime)
        unique = self._unique if same else _firsts(queries, repeats)
        depth = min(k + (exclude is not None), len(self._unique))
        floor = np.zeros(len(unique), np.int64)
        if likely is not None and likely.shape[1] >= depth:
            floor = self._floor(unique, likely[repeats.firsts], depth, runtime)
        backend = self._backend(len(unique.terms) * len(self._unique), runtime)
        groups, group_scores = backend.search(unique, depth, floor, runtime)
        excluded = np.full(len(queries), -1) if exclude is None else exclude
        excluded = np.ascontiguousarray(excluded, np.int32)
        ranking = np.ascontiguousarray(groups, np.int32), np.ascontiguousarray(group_scores)

        def expand(part: slice) -> None:
            _expand(
                queries[part].arrays,
                self.documents.signed,
                repeats.groups[part],
                *ranking,
                self._member_offsets,
                self._members,
                excluded[part],
                ids[part],
                scores[part],
            )

        runtime.map(expand, runtime.split(queries.offsets, 1 << 18, 1 << 24))
        return Neighbours(ids, np.minimum(scores / SCORE_ONE, 1.0), backend.name)

    def _floor(
        self, queries: Rows, likely: NDArray[np.int32], depth: int, runtime: Runtime
    ) -> NDArray[np.int64]:
        groups = np.sort(np.where(likely < 0, -1, self.distinct.groups[likely]), axis=1)
        groups[:, 1:][groups[:, 1:] == groups[:, :-1]] = -1
        scores = score_pairs(queries, self._unique, groups, runtime)
        return np.sort(scores, axis=1)[:, -depth].clip(0)

    def _backend(self, work: float, runtime: Runtime) -> Backend:
        choice = registry.choose(self.backend, work, runtime)
        with self._lock:
            if choice not in self._built:
                self._built[choice] = registry.factory(choice)(self._unique, runtime)
            return self._built[choice]


def _firsts(rows: Rows, repeats: Distinct) -> Rows:
    return rows if len(repeats.firsts) == len(rows) else rows[repeats.firsts]


@inline
def _noise(queries: RowArrays, query: int, signed: bool) -> int:
    """The score that rounding alone can give to orthogonal rows: none without negative weights."""
    nonzero = 0
    for i in range(queries.offsets[query], queries.offsets[query + 1]):
        signed |= queries.weights[i] < 0
        nonzero += queries.weights[i] != 0
    return math.ceil(math.sqrt(nonzero)) * WEIGHT_ONE * signed


@kernel
def _expand(
    queries: RowArrays,
    signed: bool,
    lists: I32,
    groups: I32Table,
    group_scores: I64Table,
    offsets: I64,
    members: I32,
    excluded: I32,
    ids: OutI32Table,
    scores: OutI64Table,
) -> None:
    """Turn each query's ranked groups of equal documents into its ranked documents."""
    k = ids.shape[1]
    for query in range(len(lists)):
        noise, size = _noise(queries, query, signed), 0
        for place in range(groups.shape[1]):
            group, score = groups[lists[query], place], group_scores[lists[query], place]
            if score <= noise:
                break
            for i in range(offsets[group], offsets[group + 1]):
                if members[i] == excluded[query]:
                    continue
                at = size  # a group with the same score may have put higher ids in already
                while at and scores[query, at - 1] == score and ids[query, at - 1] > members[i]:
                    if at < k:
                        ids[query, at], scores[query, at] = ids[query, at - 1], score
                    at -= 1
                if at == k:
                    break
                ids[query, at], scores[query, at] = members[i], score
                size = min(size + 1, k)
