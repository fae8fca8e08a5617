"""How alike in meaning two words are. Only the order of the ratings matters to a condition."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..text import Normaliser, tokenise
from ..text.embeddings import encode


@runtime_checkable
class Similarity(Protocol):
    @property
    def name(self) -> str: ...

    def rate(self, first: Sequence[str], second: Sequence[str]) -> NDArray[np.float64]:
        """The similarity of each pair of words; NaN for one that cannot be rated."""


SimilarityLike = Similarity | Mapping[tuple[str, str], float] | Callable[[str, str], float | None]


@dataclass(frozen=True)
class ModelSimilarity:
    """The cosine of two words in a sentence-transformers model, given by name or folder."""

    name: str

    def rate(self, first: Sequence[str], second: Sequence[str]) -> NDArray[np.float64]:
        words, picks = np.unique(np.array([*first, *second], object), return_inverse=True)
        vectors = encode(self.name, words.tolist())
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        pairs = picks.reshape(2, -1).T.tolist()
        return np.array([vectors[a] @ vectors[b] for a, b in pairs], float)


@dataclass(frozen=True, eq=False)
class Ratings:
    """A table of pairs. A pair that is missing takes the rating of its reverse.

    >>> Ratings({("car", "auto"): 3.9}).rate(["auto", "car"], ["car", "cat"])
    array([3.9, nan])
    """

    table: Mapping[tuple[str, str], float]
    name: str = "the table of pairs"

    def __post_init__(self) -> None:
        for pair, rating in self.table.items():
            if not isinstance(pair, tuple) or list(map(type, pair)) != [str, str]:
                raise InputError(f"a key of {self.name} must be two words, not {pair!r:.60}")
            _number(rating, *pair)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Ratings":
        """From a table whose first three columns are a word, a word and their rating.

        It needs no header.
        """
        from ..formats import read_table

        table = read_table(path)
        if table.num_columns < 3:
            raise InputError(f"{path} must have three columns: a word, a word and their rating")
        columns = [[name, *table[i].to_pylist()] for i, name in enumerate(table.column_names[:3])]
        ratings = {}
        for row, (first, second, rating) in enumerate(zip(*columns, strict=True)):
            try:
                ratings[str(first), str(second)] = _number(_decimal(rating), first, second)
            except InputError as error:
                if row:  # the first may be a header
                    raise InputError(f"{path}: {error}") from error
        return cls(ratings, os.path.basename(path))

    def normalised(self, normaliser: Normaliser) -> "Ratings":
        """The same table, with its words as `normaliser` writes them."""
        tokens = tokenise([word for pair in self.table for word in pair], normaliser)
        words = [" ".join(tokens.words(i)) for i in range(len(tokens))]
        pairs = zip(words[::2], words[1::2], strict=True)
        return Ratings(
            {**dict(zip(pairs, self.table.values(), strict=True)), **self.table}, self.name
        )

    def rate(self, first: Sequence[str], second: Sequence[str]) -> NDArray[np.float64]:
        find = self.table.get
        pairs = zip(first, second, strict=True)
        return np.array([find((a, b), find((b, a), math.nan)) for a, b in pairs], float)


@dataclass(frozen=True)
class _Function:
    function: Callable[[str, str], float | None]

    @property
    def name(self) -> str:
        return f"the function {getattr(self.function, '__name__', type(self.function).__name__)}"

    def rate(self, first: Sequence[str], second: Sequence[str]) -> NDArray[np.float64]:
        pairs = zip(first, second, strict=True)
        return np.array([_number(self.function(a, b), a, b) for a, b in pairs], float)


def as_similarity(given: SimilarityLike, normaliser: Normaliser) -> Similarity:
    if isinstance(given, Mapping):
        given = Ratings(given)
    if isinstance(given, Ratings):
        return given.normalised(normaliser)
    if isinstance(given, Similarity):
        return given
    if callable(given):
        return _Function(given)
    raise InputError(
        "similarity must be Roget.read(path), ModelSimilarity(name), Ratings.read(path), a mapping "
        f"from pairs of words to numbers or a function of two words, not {given!r:.60}"
    )


def _decimal(cell: Any) -> Any:
    """A cell as `float` reads it, whichever decimal mark it has; None if it is blank."""
    return cell.replace(",", ".").strip() or None if isinstance(cell, str) else cell


def _number(rating: Any, first: str, second: str) -> float:
    try:
        return math.nan if rating is None else float(rating)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the rating of {first!r} and {second!r} is {rating!r:.40}, not a number"
        ) from error
