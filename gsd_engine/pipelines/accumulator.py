"""GSD and WER of hypotheses that arrive in batches.

Each reference has one row of whole-number counts, so neither the order nor the batch size can
change a total, and memory does not grow with the stream.
"""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..alignment import Counts
from ..alignment.counts import CORRECT, DELETION, SUBSTITUTION, defined
from ..distortion import ReferenceSpace
from ..distortion.result import mean_share
from ..errors import GsdError, InputError
from .digest import fingerprint

Records = NDArray[np.int32]
"""A row per hypothesis. After the columns below: neighbours lost and had, at each further k."""

_POSITION, _CONFLICT, _LOST, _HAD, _ERRORS, _SUBSTITUTIONS, _DELETIONS, _CORRECT, _REST = range(9)


@dataclass(frozen=True, eq=False, repr=False)
class Totals(Counts):
    """The word counts and rates of the `documents` seen so far, and their GSD."""

    by_k: dict[int, float]
    scored: int  # documents that have an SD
    conflicts: int  # documents that came more than once, with different outcomes

    @property
    def gsd(self) -> float:
        return next(iter(self.by_k.values()))

    def summary(self) -> dict[str, Any]:
        sizes = {name: getattr(self, name) for name in ("documents", "scored", "conflicts")}
        return defined({"gsd": self.gsd}) | super().summary() | sizes

    def __repr__(self) -> str:
        conflicts = f", conflicts={self.conflicts:,}" if self.conflicts else ""
        rates = f"gsd={self.gsd:.4f}, wer={self.wer:.4f}"
        return f"Totals({rates}, documents={self.documents:,}{conflicts})"


class Accumulator:
    """Running totals over a space, which threads may update at the same time.

    A document counts once however often it comes. If its outcomes differ, the worst stands (most
    neighbours lost, then most word errors), and it is counted in `conflicts`.

    A pickle holds the counts but not the space: what comes out of one can be merged and computed.

    >>> space = ReferenceSpace(["red wine", "red rose", "dry wine", "wild rose"], k=2, min_words=1)
    >>> totals = Accumulator(space)
    >>> totals.update(["read wine", "red rose"], positions=[0, 1])
    >>> totals.update(["red rose"], positions=[1])
    >>> totals.compute()
    Totals(gsd=0.2500, wer=0.2500, documents=2)
    """

    def __init__(self, space: ReferenceSpace) -> None:
        self._attach(space, len(space), space.settings.ks)

    def _attach(self, space: ReferenceSpace | str, size: int, ks: tuple[int, ...]) -> None:
        """A space that was left behind is stood for by its fingerprint."""
        self._space, self._size, self._ks = space, size, ks
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        with self._lock:
            self._seen = np.zeros(self._size, bool)
            self._table = np.zeros((self._size, _width(self._ks)), np.int32)

    def update(self, hypotheses: Any, *, positions: Any = None, ids: Any = None) -> None:
        """Score a batch, as `ReferenceSpace.score` takes it. One that fails changes nothing."""
        if isinstance(self._space, str):
            raise GsdError(
                "an accumulator is pickled without its space: "
                "to go on updating, use Accumulator(space).merge(unpickled)"
            )
        self.add(measure(self._space, hypotheses, positions, ids))

    def merge(self, *others: "Accumulator") -> "Accumulator":
        """Take in the documents of other accumulators over the same space; return this one."""
        for other in others:
            if other._space is not self._space and other._fingerprint != self._fingerprint:
                raise InputError("accumulators merge only if their references and settings agree")
        for other in others:
            self.add(other._records())
        return self

    def compute(self) -> Totals:
        records = self._records()
        sums = records.sum(0, dtype=np.int64).tolist()
        substitutions, deletions = sums[_SUBSTITUTIONS], sums[_DELETIONS]
        return Totals(
            sums[_CORRECT],
            substitutions,
            deletions,
            sums[_ERRORS] - substitutions - deletions,
            len(records),
            int(np.count_nonzero(records[:, _ERRORS])),
            {k: mean_share(*records[:, pair].T) for k, pair in _pairs(self._ks).items()},
            int(np.count_nonzero(records[:, _HAD])),
            sums[_CONFLICT],
        )

    def add(self, records: Records) -> None:
        """Count what `measure` gave for this space, here or in another process."""
        with self._lock:
            positions = records[:, _POSITION]
            records = _worst(np.vstack([records, self._table[positions[self._seen[positions]]]]))
            self._table[records[:, _POSITION]] = records
            self._seen[records[:, _POSITION]] = True

    def _records(self) -> Records:
        with self._lock:
            return self._table[self._seen]

    @property
    def _fingerprint(self) -> str:
        return self._space if isinstance(self._space, str) else fingerprint(self._space)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._fingerprint, self._size, self._ks, self._records()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._attach(*state[:-1])
        self.add(state[-1])

    def __copy__(self) -> "Accumulator":
        copy = object.__new__(type(self))
        copy.__setstate__((self._space, self._size, self._ks, self._records()))
        return copy

    def __deepcopy__(self, memo: dict[int, Any]) -> "Accumulator":
        return self.__copy__()

    def __repr__(self) -> str:
        return f"Accumulator({np.count_nonzero(self._seen):,} of {self._size:,} references)"


def measure(space: ReferenceSpace, hypotheses: Any, positions: Any, ids: Any) -> Records:
    """Score and align a batch. A space of vectors has no words, so its word counts stay 0."""
    positions = space.locate(positions, ids)
    records = no_records(space, len(positions))
    records[:, _POSITION] = positions
    if space.aligner is not None:
        alignment = space.align(hypotheses, positions=positions)
        hypotheses, counts = alignment.hypotheses, alignment.counts
        records[:, _ERRORS] = counts.sum(1) - counts[:, CORRECT]
        records[:, _SUBSTITUTIONS:_REST] = counts[:, [SUBSTITUTION, DELETION, CORRECT]]
    distortion = space.score(hypotheses, positions=positions)
    for k, pair in _pairs(space.settings.ks).items():
        records[:, pair] = np.column_stack(distortion.at(k).counts)
    return records


def no_records(space: ReferenceSpace, size: int = 0) -> Records:
    return np.zeros((size, _width(space.settings.ks)), np.int32)


def _width(ks: tuple[int, ...]) -> int:
    return _REST + 2 * (len(ks) - 1)


def _pairs(ks: tuple[int, ...]) -> dict[int, slice]:
    """The columns of neighbours lost and had, at each k."""
    starts = [_LOST, *range(_REST, _width(ks), 2)]
    return {k: slice(start, start + 2) for k, start in zip(ks, starts, strict=True)}


def _worst(records: Records) -> Records:
    """One record for each position: the greatest, marked if they were not all alike."""
    records = records[np.argsort(records[:, _POSITION])]
    firsts = np.flatnonzero(np.diff(records[:, _POSITION], prepend=-1))
    if len(firsts) == len(records):
        return records
    records = records[np.lexsort([*records.T[:_CONFLICT:-1], records[:, _POSITION]])]
    worst = records[np.append(firsts[1:], len(records)) - 1]
    differs = (records[firsts, _LOST:] != worst[:, _LOST:]).any(1)
    worst[:, _CONFLICT] = np.maximum.reduceat(records[:, _CONFLICT], firsts) | differs
    return worst
