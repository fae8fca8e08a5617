"""Errors charged to reference words: the individual word error rate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..alignment import DELETION, INSERTION, SUBSTITUTION, Alignment
from ..alignment.counts import rate


@dataclass(frozen=True, eq=False)
class WordErrors:
    """Arrays run over reference words, but for `neighbours`, which runs over insertions."""

    steps: NDArray[np.intp]  # each word's place in the alignment
    substituted: NDArray[np.bool_]
    deleted: NDArray[np.bool_]
    inserted: NDArray[np.intp]  # each insertion's place in the alignment
    neighbours: NDArray[np.intp]  # the word before each insertion and the word after, or -1

    @classmethod
    def of(cls, alignment: Alignment) -> "WordErrors":
        tags, starts = alignment.tags, alignment.references.offsets
        steps, inserted = np.flatnonzero(tags != INSERTION), np.flatnonzero(tags == INSERTION)
        documents = np.searchsorted(alignment.offsets, inserted, "right") - 1
        following = inserted - np.arange(len(inserted))
        before = np.where(following > starts[documents], following - 1, -1)
        after = np.where(following < starts[documents + 1], following, -1)
        substituted, deleted = tags[steps] == SUBSTITUTION, tags[steps] == DELETION
        return cls(steps, substituted, deleted, inserted, np.stack([before, after]))

    @cached_property
    def insertions(self) -> NDArray[np.intp]:
        """How many insertions stand next to each word."""
        return np.bincount(self.neighbours[self.neighbours >= 0], minlength=len(self.steps))

    @cached_property
    def uncharged(self) -> int:
        """Insertions against an empty reference, which belong to no word."""
        return int((self.neighbours < 0).all(0).sum())

    @cached_property
    def alpha(self) -> float:
        """The weight of one charge, such that the charges add up to the insertions."""
        return rate(len(self.inserted) - self.uncharged, int(self.insertions.sum()))

    @cached_property
    def insertion_iwer(self) -> NDArray[np.float64]:
        return np.nan_to_num(self.alpha) * self.insertions

    @cached_property
    def iwer(self) -> NDArray[np.float64]:
        """Each word's share of the errors; the IWER of a set of words is the mean of this."""
        return self.insertion_iwer + (self.substituted | self.deleted)

    def steps_of(self, words: NDArray[np.bool_]) -> NDArray[np.intp]:
        """The steps that are errors of some words: their own, and insertions beside them."""
        beside = np.append(words, False)[self.neighbours].any(0)
        own = words & (self.substituted | self.deleted)
        return np.concatenate([self.steps[own], self.inserted[beside]])
