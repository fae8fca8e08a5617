"""Error rates, confusions and side-by-side alignments for the terminal."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from . import terminal
from .tables import Table, counted
from .terminal import number, plain

_RATES = ("wer", "cer", "mer", "wil", "ser")
_COUNTS = {"correct": "correct", "substitutions": "sub", "deletions": "del", "insertions": "ins"}
_STYLES = {"C": "", "S": "bold yellow", "D": "bold red", "I": "bold cyan"}

Step = tuple[str, str | None, str | None]


def show(summary: dict[str, Any], sources: Iterable[object], top: int, by: Sequence[str]) -> None:
    """Print `Scoring.summary()`. Labels that are not in `by` get only their `top` worst rows."""
    systems = summary["systems"]
    blocks: list[RenderableType] = [
        terminal.lines([*sources, _settings(systems[0])]),
        _rates("", "system", systems, list(_notes(systems))).terminal(),
    ]
    for system in systems:
        tables = [_breakdown(system, label, top, label in by) for label in ("speaker", "group")]
        blocks += [table.terminal() for table in (*tables, _confusions(system)) if table]
        for document in system["alignments"]:
            errors = sum(tag != "C" for tag, _, _ in document["steps"])
            title = f"{system['name']}: {document['id']}, {counted(errors, 'error')}"
            view = side_by_side(document["steps"], shutil.get_terminal_size((100, 0)).columns)
            blocks.append(Group(plain(title, "bold"), *view))
    terminal.show(*blocks)


def side_by_side(steps: Sequence[Step], width: int) -> Iterator[Text]:
    """Lines of reference words, hypothesis words and tags, wrapped together.

    >>> for line in side_by_side([("C", "a", "a"), ("S", "cat", "cart"), ("D", "sat", None)], 80):
    ...     print(line)
    REF  a cat  sat
    HYP  a cart ***
           S    D
    """
    start = used = 0
    columns = []
    for tag, spoken, heard in steps:
        words = [plain(_visible(word)).plain for word in (spoken, heard)]
        size = max(1, *map(cell_len, words))
        gaps = ["*" * size if word is None else "" for word in (spoken, heard)]
        cells = words[0] or gaps[0], words[1] or gaps[1], tag.replace("C", "")
        columns.append((cells, size, _STYLES[tag]))
    for end, (_, size, _) in enumerate(columns):
        if used and 4 + used + 1 + size > width:
            yield from (*_lines(columns[start:end]), Text())
            start, used = end, 0
        used += 1 + size
    yield from _lines(columns[start:])


def _lines(columns: Sequence[tuple[Sequence[str], int, str]]) -> Iterator[Text]:
    for row, label in enumerate(("REF ", "HYP ", "    ")):
        line = Text.assemble((label, "dim"))
        for cells, size, style in columns:
            line.append(" ").append(cells[row], style).append(" " * (size - cell_len(cells[row])))
        line.rstrip()
        yield line


def _visible(word: str | None) -> str:
    return "␣" if word == " " else word or ""


def _settings(system: dict[str, Any]) -> str:
    normaliser = system["normaliser"]
    facts = [f"normaliser {normaliser['rule']}"]
    if normaliser["replacements"]:
        facts.append(counted(len(normaliser["replacements"]), "replacement"))
    facts.append(f"by {system['unit']}")
    facts.append(
        f"as sclite {system['sclite_flags']}".strip() if system["sclite"] else "fewest errors"
    )
    return f"{counted(system['documents'], 'document')}; {', '.join(facts)}"


def _rates(title: str, label: str, rows: Sequence[dict[str, Any]], notes: Sequence[str]) -> Table:
    return Table(
        title,
        [label, *map(str.upper, _RATES), *_COUNTS.values()],
        [
            [row["name"]]
            + [number(row[name], ".2%") for name in _RATES]
            + [f"{row[name]:,}" for name in _COUNTS]
            for row in rows
        ],
        notes=notes,
    )


def _notes(systems: Sequence[dict[str, Any]]) -> Iterator[str]:
    for system in systems:
        if system["filler_wer"] is not None:
            fillers, digits = (f"{100 * system[key]:.2f}" for key in ("filler_wer", "digit_wer"))
            yield (
                f"{system['name']}: of its WER, {fillers} points involve fillers "
                f"and {digits} involve digits"
            )


def _breakdown(system: dict[str, Any], label: str, top: int, whole: bool) -> Table | None:
    rows = system.get(f"{label}s", [])
    if not whole and (len(rows) < 2 or not top):
        return None
    title, notes = f"{system['name']}: by {label}", []
    if whole or len(rows) <= top:
        rows = sorted(rows, key=lambda row: row["name"])
    else:
        notes = [f"The {top} of {len(rows):,} with the highest WER; --by {label} lists them all."]
        rows = sorted(rows, key=lambda row: -(row["wer"] or 0))[:top]
    return _rates(title, label, rows, notes)


def _confusions(system: dict[str, Any]) -> Table | None:
    columns = [
        [
            f"{each['count']:>{len(format(found[0]['count'], ','))},} "
            + " → ".join(filter(None, map(_visible, (each["reference"], each["hypothesis"]))))
            for each in found
        ]
        for found in system["confusions"].values()
    ]
    rows = list(zip_longest(*columns, fillvalue=""))
    title = f"{system['name']}: commonest errors"
    return Table(title, list(system["confusions"]), rows, labels=3) if rows else None
