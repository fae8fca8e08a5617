"""Word types, and where a word stands beside disfluencies (the paper's Figure 1)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..text import Tokens
from .features import BACKCHANNEL, FILLED_PAUSE, FRAGMENT, FULL, GUESS, Feature
from .spoken import Spoken
from .wordlists import WordLists, plain


def word_types(spoken: Spoken, lists: WordLists) -> NDArray[np.int8]:
    """Each word's position in `TYPES`."""
    tokens = spoken.tokens

    def listed(words: Iterable[str]) -> NDArray[np.bool_]:
        return tokens.vocabulary.mask(lambda word: plain(word) in words)[tokens.ids]

    tests = [spoken.fragment, listed(lists.backchannels), listed(lists.filled_pauses), spoken.guess]
    return np.select(tests, [FRAGMENT, BACKCHANNEL, FILLED_PAUSE, GUESS], FULL).astype(np.int8)


def disfluencies(tokens: Tokens, types: NDArray[np.int8]) -> list[Feature]:
    """Neighbours are within a document. A repetition is of identical full words."""
    first = np.zeros(len(types), bool)
    first[tokens.offsets[:-1][tokens.lengths > 0]] = True

    def after(words: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.roll(words, 1) & ~first

    def before(words: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.roll(words & ~first, -1)

    full = types == FULL
    repeats = full & after(full) & (tokens.ids == np.roll(tokens.ids, 1))
    repeated = before(repeats)
    flags = {
        "before_filled_pause": before(types == FILLED_PAUSE),
        "after_filled_pause": after(types == FILLED_PAUSE),
        "before_fragment": before(types == FRAGMENT),
        "after_fragment": after(types == FRAGMENT),
        "before_repetition": before(repeated & ~repeats),
        "after_repetition": after(repeats & ~repeated),
        "first_repetition": repeated & ~repeats,
        "middle_repetition": repeated & repeats,
        "non_final_repetition": repeated,
        "last_repetition": repeats & ~repeated,
    }
    return [Feature.flag(name, values) for name, values in flags.items()]
