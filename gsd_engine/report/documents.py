"""The documents that moved most, as coloured alignments with their neighbours."""

from collections.abc import Iterator, Mapping
from itertools import groupby, islice

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ..analysis import Comparison
from ..analysis.movers import Mover
from ..analysis.repairs import references_of
from ..analysis.scores import System
from . import html
from .html import element
from .plots import label
from .tables import counted

_CONTEXT = 6  # correct words kept on each side of an error
_MOST_STEPS = 200
_QUOTED, _NAMED, _QUOTE_WORDS = 3, 10, 24
_KINDS = {"S": "substitution", "D": "deletion", "I": "insertion"}

Step = tuple[str, str | None, str | None]


def key() -> Markup:
    steps: list[Step] = [
        ("S", "spoken", "recognised"),
        ("D", "deleted", None),
        ("I", None, "inserted"),
    ]
    return element("p", "Key: ", Markup(" ").join(map(_step, steps)), class_="alignment note")


def document(comparison: Comparison, system: System, mover: Mover) -> Markup:
    moved, row = system.distortion, mover.row
    figures = (
        f" SD {mover.sd:.2f}, {counted(mover.errors, 'error')} in {counted(mover.words, 'word')}"
    )
    steps = list(islice(_abridged(system.alignment.pairs(row)), _MOST_STEPS + 1))
    steps[_MOST_STEPS:] = ["…"] * (len(steps) > _MOST_STEPS)
    return element(
        "article",
        html.paragraph(element("strong", label(mover.id, 120)), figures),
        element("p", Markup(" ").join(steps), class_="alignment", dir="auto"),
        html.columns(
            _side(comparison, "Lost", moved.before[row][moved.lost[row]], "missed", mover.missed),
            _side(
                comparison,
                "Gained",
                moved.after[row][moved.gained[row]],
                "spurious",
                mover.spurious,
            ),
        ),
    )


def _abridged(steps: list[Step]) -> Iterator[str]:
    for correct, group in groupby(steps, lambda step: step[0] == "C"):
        run = list(group)
        if correct and len(run) > 3 * _CONTEXT:
            run[_CONTEXT:-_CONTEXT] = [("C", "…", "…")]
        yield from map(_step, run)


def _step(step: Step) -> str:
    tag, spoken, heard = step
    if tag == "C":
        return _word(spoken or heard)
    old = element("del", _word(spoken)) if spoken else None
    new = element("ins", _word(heard)) if heard else None
    return element("span", old, " " if old and new else None, new, class_=_KINDS[tag])


def _word(word: str | None) -> str:
    return "␣" if word == " " else label(word or "", 60).strip()


def _side(
    comparison: Comparison,
    verb: str,
    neighbours: NDArray[np.int32],
    kind: str,
    causes: Mapping[str, int],
) -> Markup:
    """Neighbours lost or gained, best first: the first few quoted, and the words responsible."""
    because = ", ".join(f"{_word(word)} (in {holders})" for word, holders in causes.items())
    names = [label(comparison.id_of(each), 120) for each in neighbours[:_NAMED].tolist()]
    references = references_of(comparison.space)
    quotes = [
        element("li", element("small", name), " ", _quote(references.words(position), causes))
        for name, position in zip(names[:_QUOTED], neighbours, strict=False)
    ]
    others = ", ".join(names[_QUOTED:] + ["…"] * (len(neighbours) > _NAMED))
    return element(
        "div",
        html.paragraph(
            element("strong", f"{verb} {counted(len(neighbours), 'neighbour')}"),
            f". {kind.capitalize()} words: {because}" if causes else None,
        ),
        element("ul", *quotes),
        html.note(f"Also {others}") if others else None,
        class_="neighbours",
    )


def _quote(words: list[str], marked: Mapping[str, int]) -> Markup:
    """A stretch of a neighbour, around the strongest cause that it holds."""
    centre = next((words.index(word) for word in marked if word in words), 0)
    start = max(0, min(centre - _QUOTE_WORDS // 2, len(words) - _QUOTE_WORDS))
    shown = words[start : start + _QUOTE_WORDS]
    parts = [element("mark", _word(word)) if word in marked else _word(word) for word in shown]
    return Markup(" ").join(["…"] * (start > 0) + parts + ["…"] * (start + len(shown) < len(words)))
