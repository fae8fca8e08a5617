"""Which words the errors involve."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..text import Tokens, Vocabulary
from .counts import CORRECT, DELETION, INSERTION, SUBSTITUTION

_KINDS = {"substitutions": SUBSTITUTION, "deletions": DELETION, "insertions": INSERTION}


class Confusion(NamedTuple):
    reference: str | None
    hypothesis: str | None
    count: int  # type: ignore[assignment]


@dataclass(frozen=True, eq=False)
class Errors:
    """The tag and the two word ids of each step that is not correct; -1 for no word."""

    tags: NDArray[np.uint8]
    spoken: NDArray[np.int32]
    recognised: NDArray[np.int32]
    vocabulary: Vocabulary

    @classmethod
    def of(cls, tags: NDArray[np.uint8], references: Tokens, hypotheses: Tokens) -> "Errors":
        steps = np.flatnonzero(tags != CORRECT)
        tags = tags[steps]

        def words(side: Tokens, absent: int) -> NDArray[np.int32]:
            gaps = tags == absent
            if not len(side.ids):
                return np.full(len(tags), -1, np.int32)
            return side.ids[steps - np.cumsum(gaps)] | -gaps.view(np.int8)

        spoken, recognised = words(references, INSERTION), words(hypotheses, DELETION)
        return cls(tags, spoken, recognised, hypotheses.vocabulary)

    def involving(self, test: Callable[[str], object]) -> int:
        """How many errors have a word that passes `test`. Only words in errors are tested."""
        words = self.vocabulary.words
        passes = np.zeros(len(words) + 1, bool)
        passes[self.spoken] = passes[self.recognised] = True
        passes[-1] = False
        passes[passes] = [bool(test(words[i])) for i in np.flatnonzero(passes).tolist()]
        return int(np.count_nonzero(passes[self.spoken] | passes[self.recognised]))

    def commonest(self, top: int) -> dict[str, list[Confusion]]:
        return {kind: self._commonest(self.tags == tag, top) for kind, tag in _KINDS.items()}

    def _commonest(self, chosen: NDArray[np.bool_], top: int) -> list[Confusion]:
        """Equal counts are in alphabetical order."""
        if not top or not chosen.any():
            return []
        pairs = np.column_stack([self.spoken[chosen], self.recognised[chosen]])
        keys, counts = np.unique(pairs.view(np.int64), return_counts=True)
        leading = counts >= np.sort(counts)[-top:][0]
        words = self.vocabulary.words
        found = [
            Confusion(words[a] if a >= 0 else None, words[b] if b >= 0 else None, count)
            for (a, b), count in zip(
                keys[leading].view(np.int32).reshape(-1, 2).tolist(),
                counts[leading].tolist(),
                strict=True,
            )
        ]
        return sorted(found, key=lambda c: (-c.count, c.reference or "", c.hypothesis or ""))[:top]
