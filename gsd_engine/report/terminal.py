"""Terminal tables in one style. Users' text is never read as markup or as a control code."""

import math
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def plain(value: object, style: str = "") -> Text:
    return Text(str(value).translate(_CONTROLS), style)


def lines(values: Iterable[object]) -> Text:
    return Text("\n").join(map(plain, values))


def number(value: float | None, spec: str) -> str:
    """Format a number; an undefined one is a dash."""
    return "-" if value is None or math.isnan(value) else format(value, spec)


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "", labels: int = 1
) -> Table:
    """The first `labels` columns are text, set left; the others are figures, set right."""
    result = Table(
        title=plain(title, "bold") if title else None,
        title_justify="left",
        min_width=len(title),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
    )
    for i, name in enumerate(header):
        result.add_column(plain(name), justify="left" if i < labels else "right", overflow="fold")
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return result


def show(*blocks: RenderableType) -> None:
    """Print blocks with a blank line after each. Piped output is never wrapped."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    for block in blocks:
        console.print(block)
        console.print()
