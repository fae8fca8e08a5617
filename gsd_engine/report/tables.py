"""Tables that are written once, and shown both in the terminal and on a page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rich.console import Group

from . import terminal

if TYPE_CHECKING:
    from markupsafe import Markup

    from ..analysis import Estimate

_FEW_UNITS = 10


@dataclass(frozen=True)
class Table:
    """The first `labels` columns are text and the others figures. `notes` go underneath."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    labels: int = 1
    notes: Sequence[str] = ()

    def terminal(self) -> Group:
        grid = terminal.table(self.header, self.rows, self.title, self.labels)
        return Group(grid, *(terminal.plain(note, "dim") for note in self.notes))

    def html(self) -> "Markup":
        from . import html

        grid = html.table(self.header, self.rows, self.title, self.labels)
        return html.element("div", grid, *map(html.note, self.notes))


def p_value(p: float, smallest: float) -> str:
    """Two digits, down to the smallest value that the test can tell from 0.

    >>> p_value(0.0312, 0.001), p_value(1e-9, 0.001)
    ('0.031', '<0.001')
    """
    return "-" if math.isnan(p) else f"<{smallest:g}" if p < smallest else f"{p:.2g}"


def intervals_note(intervals: Mapping[str, Any]) -> str:
    """What the intervals that `Units.describe` describes rest on."""
    units = counted(intervals["units"], intervals["resampled"].removesuffix("s"))
    if intervals["units"] < 2:
        return f"There is no interval over {units}."
    note = f"In brackets: {intervals['confidence'] * 100:g}% intervals over {units}."
    return f"{note} So few make them rough." if intervals["units"] < _FEW_UNITS else note


def margin(estimate: "Estimate", spec: str) -> str:
    """A signed difference, and how far its interval reaches."""
    value = terminal.number(estimate.value, f"+{spec}")
    reach = max(estimate.high - estimate.value, estimate.value - estimate.low)
    return value if math.isnan(reach) else f"{value} ±{reach:{spec}}"


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "group"), counted(1200, "group")
    ('1 group', '1,200 groups')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"
