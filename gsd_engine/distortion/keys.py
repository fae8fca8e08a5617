"""The references' ids and labels, and the positions that ids stand for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..text.columns import Utf8, as_list


@dataclass(frozen=True, eq=False)
class Keys:
    """Ids are compared as text, so 7 and "7" are the same."""

    column: Utf8

    @classmethod
    def of(cls, ids: Any, size: int) -> "Keys":
        names = _names(ids)
        if len(set(names)) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise InputError(f"{len(repeated):,} ids are repeated: {_some(repeated)}")
        return cls(as_texts(names, size, "ids"))

    def positions(self, ids: Any) -> NDArray[np.int64]:
        names, known = _names(ids), self._positions
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"{len(unknown):,} ids have no reference: {_some(unknown)}")
        return np.array([known[name] for name in names], np.int64)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(self.column.strings(), range(len(self.column)), strict=True))


def as_texts(column: Any, size: int, name: str) -> Utf8:
    """A column with one value for each reference, as text."""
    names = _names(column, name)
    if len(names) != size:
        raise InputError(f"there are {size:,} references but {len(names):,} {name}")
    return Utf8.pack(names)


def _names(column: Any, name: str = "ids") -> list[str]:
    return [each if type(each) is str else str(_item(each)) for each in as_list(column, name)]


def _item(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


def _some(names: Iterable[str]) -> str:
    return ", ".join(map(repr, islice(names, 5)))
