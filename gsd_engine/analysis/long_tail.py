"""How often each substitution pair occurs: a few habitual mistakes, and a long tail."""

import heapq
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .error_table import ErrorTable

_COMMONEST = 20


@dataclass(frozen=True, eq=False, repr=False)
class LongTail:
    """`counts` has one entry for each distinct pair, largest first."""

    counts: NDArray[np.intp]
    commonest: list[tuple[str, str, int]]

    @classmethod
    def of(cls, errors: ErrorTable, counts: NDArray[np.intp]) -> "LongTail":
        """`counts` is the number of substitutions for each pair of `errors`."""
        ranked = np.sort(counts[counts > 0])[::-1]
        leaders = np.flatnonzero(counts >= ranked[:_COMMONEST].min(initial=len(errors.steps) + 1))
        rows = ((*errors.words(pair), int(counts[pair])) for pair in leaders.tolist())
        return cls(ranked, heapq.nsmallest(_COMMONEST, rows, key=lambda row: (-row[2], row)))

    @property
    def substitutions(self) -> int:
        return int(self.counts.sum())

    @property
    def pairs(self) -> int:
        return len(self.counts)

    @property
    def singleton_share(self) -> float:
        """The share of substitutions whose pair occurs once."""
        return self.share_below(2)

    def share_below(self, count: int) -> float:
        """The share of substitutions whose pair occurs fewer than `count` times."""
        below = int(self.counts[self.counts < count].sum())
        return below / self.substitutions if self.pairs else math.nan

    @property
    def balanced_cutoff(self) -> int:
        """The lowest cutoff that best halves the substitutions into frequent and infrequent."""
        below = np.bincount(self.counts, self.counts, minlength=2).cumsum()[1:]
        return int(np.abs(2 * below - self.substitutions).argmin()) + 2

    def summary(self) -> dict[str, Any]:
        values, pairs = np.unique(self.counts, return_counts=True)
        return {
            "substitutions": self.substitutions,
            "pairs": self.pairs,
            "singleton_share": self.singleton_share,
            "commonest": [
                {"spoken": spoken, "recognised": recognised, "count": count}
                for spoken, recognised, count in self.commonest
            ],
            "tail": {"count": values.tolist(), "pairs": pairs.tolist()},
        }

    def __repr__(self) -> str:
        return (
            f"LongTail({self.substitutions:,} substitutions of {self.pairs:,} pairs, "
            f"singleton_share={self.singleton_share:.3f})"
        )
