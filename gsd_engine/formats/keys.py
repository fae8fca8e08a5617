"""Whether lines begin with an id. Misreading either way gives a wrong score, so doubt is an error."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from ..errors import InputError

_ID = re.compile(r"[\d_]")
_MANY = 8  # this many sentences seldom open with words that are distinct and never used again


def is_keyed(lines: Sequence[str], others: Sequence[Sequence[str]] = ()) -> bool:
    """Judge a sample of a file's lines, beside samples of the files that it is compared with."""
    firsts = _firsts(lines)
    if not firsts:
        return False
    distinct, count = set(firsts), len(firsts)
    if count > 2 and "".join(sorted(firsts)).lower() == ascii_lowercase[:count]:
        return True
    later = {word for line in lines for word in line.split(maxsplit=200)[1:200]}
    recurring = len(distinct & later) / len(distinct)
    marked = sum(bool(_ID.search(word)) and len(word) < 500 for word in firsts) / count
    beside = [_firsts(other) for other in others if other]
    shared = len(distinct) == count and all(
        distinct <= set(other) or distinct >= set(other) for other in beside
    )
    if marked > 0.9 and recurring <= 0.5:
        if count >= _MANY or not all(map(str.isdecimal, firsts)) or _counts(firsts):
            return True
        doubt = shared
    else:
        reordered = any(other != firsts and set(other) == distinct for other in beside)
        unlikely = count >= _MANY or marked > 0.5 or (count > 3 and firsts == sorted(firsts))
        doubt = shared and count > 1 and (reordered or (unlikely and not recurring))
    if doubt:
        examples = ", ".join(repr(word[:40]) for word in firsts[:3])
        raise InputError(
            f"cannot tell whether {examples} are ids or the first words of sentences: "
            "give --format kaldi if they are ids, or --format lines if not"
        )
    return False


def _firsts(lines: Sequence[str]) -> list[str]:
    return [line.split(maxsplit=1)[0] for line in lines]


def _counts(numbers: list[str]) -> bool:
    """Whether numbers are padded with zeros or count rows."""
    values = [int(number) for number in numbers]
    padded = any(number[0] == "0" for number in numbers)
    return padded or min(values) <= 1 or (len(values) > 1 and max(values) - min(values) < _MANY)
