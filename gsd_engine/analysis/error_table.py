"""The errors of an alignment as flat arrays, numbered by which words they involve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..alignment import CORRECT, Alignment


@dataclass(frozen=True, eq=False)
class ErrorTable:
    """Error e is step `steps[e]` of the alignment, in `documents[e]`, and is a case of `pairs[e]`.

    Pair p is the word `spoken[p]` recognised as `recognised[p]`; an id of -1 is no word.
    """

    steps: NDArray[np.intp]
    documents: NDArray[np.intp]
    pairs: NDArray[np.intp]
    spoken: NDArray[np.int64]
    recognised: NDArray[np.int64]
    vocabulary: Sequence[str]

    @classmethod
    def of(cls, alignment: Alignment) -> "ErrorTable":
        steps = np.flatnonzero(alignment.tags != CORRECT)
        vocabulary = alignment.hypotheses.vocabulary.words
        spoken, recognised = (ids[steps].astype(np.int64) + 1 for ids in alignment.steps())
        keys, pairs = np.unique(spoken * (len(vocabulary) + 1) + recognised, return_inverse=True)
        spoken, recognised = np.divmod(keys, len(vocabulary) + 1)
        sizes = np.diff(np.searchsorted(steps, alignment.offsets))
        documents = np.repeat(np.arange(len(sizes)), sizes)
        return cls(steps, documents, pairs, spoken - 1, recognised - 1, vocabulary)

    @cached_property
    def substituted(self) -> NDArray[np.bool_]:
        """Which pairs are substitutions."""
        return (self.spoken >= 0) & (self.recognised >= 0)

    def counts(self, errors: NDArray[np.bool_]) -> NDArray[np.intp]:
        """How many of the marked errors each pair has."""
        return np.bincount(self.pairs[errors], minlength=len(self.spoken))

    def words(self, pair: int) -> tuple[str, str]:
        """What was spoken and what was recognised; no word is ""."""
        spoken, recognised = self.spoken[pair], self.recognised[pair]
        return (
            self.vocabulary[spoken] if spoken >= 0 else "",
            self.vocabulary[recognised] if recognised >= 0 else "",
        )


def kind_of(spoken: str, recognised: str) -> str:
    return "substitution" if spoken and recognised else "deletion" if spoken else "insertion"


def idf_of(word_idf: NDArray[np.float64], ids: NDArray[np.integer]) -> NDArray[np.float64]:
    """The idf of each word id: 0 for -1, and for a word that no reference has."""
    return np.append(word_idf, 0.0)[np.minimum(ids, len(word_idf))]
