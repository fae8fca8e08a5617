"""What to fix first, and the documents that moved most, as tables."""

from ..analysis.explanation import Explanation
from .tables import Table, counted
from .terminal import number


def fixes_table(name: str, gsd: float, explanation: Explanation) -> Table:
    rows = [
        [
            fix.spoken.replace(" ", "␣") or "(inserted)",
            fix.recognised.replace(" ", "␣") or "(deleted)",
            f"{fix.count:,}",
            f"{fix.documents:,}",
            f"{fix.recovered:.5f}",
            f"{fix.recovered / gsd:.2%}",
        ]
        for fix in explanation.fixes
    ]
    note = (
        "The fall in GSD when that error alone is repaired everywhere, for the best of "
        f"{counted(explanation.candidates, 'repair')} tried. Repairing all of these takes GSD from "
        f"{number(gsd, '.4f')} to {number(gsd - explanation.together, '.4f')}."
    )
    header = ["spoken", "recognised", "count", "documents", "fall", "of GSD"]
    return Table(f"What to fix first in {name}", header, rows, 2, [note])


def movers_table(name: str, explanation: Explanation) -> Table:
    rows = [
        [
            mover.id,
            ", ".join(mover.missed),
            ", ".join(mover.spurious),
            f"{mover.sd:.2f}",
            len(mover.lost),
            len(mover.gained),
        ]
        for mover in explanation.movers
    ]
    note = (
        "Missed words tied the document to neighbours that it lost; spurious ones tie it to those "
        "that it gained. --json and --report name the neighbours."
    )
    header = ["document", "missed", "spurious", "SD", "lost", "gained"]
    return Table(f"Documents that {name} moved most", header, rows, 3, [note])
