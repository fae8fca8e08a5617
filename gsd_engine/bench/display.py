"""A comparison as a terminal table and as an HTML page with plots."""

import os
from typing import TYPE_CHECKING

from ..report import terminal
from ..report.terminal import number
from .contenders import PEERS
from .results import Comparison, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEADER = (
    *("backend", "build s", "queries/s", "cold s", "warm s", "speed-up"),
    *("host MB", "device MB", "recall", "GSD error"),
)


def show(comparison: Comparison) -> None:
    table = terminal.table(*_cells(comparison))
    notes = terminal.plain("").join(terminal.plain(n).append("\n") for n in _notes(comparison))
    notes.rstrip()
    terminal.show(terminal.plain(_summary(comparison), "bold"), table, notes)


def write_report(path: str | os.PathLike[str], comparison: Comparison) -> None:
    from ..report import html, plots

    ran = comparison.finished
    size = 5.4, 1.2 + 0.28 * len(ran)
    colours = [plots.GREY if result.name in PEERS else plots.colour(0) for result in ran]

    def rows(axes: "Axes", name: str) -> None:
        axes.set_yticks(range(len(ran)), [plots.label(_name(result), 40) for result in ran])
        axes.set_ylim(len(ran) - 0.4, -0.6)
        axes.set_xlabel(name)

    def times(axes: "Axes") -> None:
        warm, cold = [r.warm_seconds for r in ran], [r.cold_seconds for r in ran]
        axes.hlines(range(len(ran)), warm, cold, colors=colours, linewidth=1)
        axes.scatter(cold, range(len(ran)), c="white", edgecolors=colours, s=30, zorder=3)
        axes.scatter(warm, range(len(ran)), c=colours, s=30, zorder=4)
        axes.set_xscale("log")
        rows(axes, "seconds to build and search")

    def errors(axes: "Axes") -> None:
        axes.axvline(0, color=plots.GREY, linewidth=1)
        axes.scatter([r.gsd_error for r in ran], range(len(ran)), c=colours, s=30, zorder=3)
        axes.locator_params("x", nbins=5)
        rows(axes, "error in GSD")

    drawings = {
        "Warm time (filled) and cold time (hollow); other libraries are grey.": times,
        "GSD from each backend's neighbours, less the exact GSD.": errors,
    }
    html.write_page(
        path,
        "Neighbour-search backends",
        html.paragraph(_summary(comparison)),
        html.columns(*(plots.plot(*drawing, size) for drawing in drawings.items() if ran)),
        html.table(*_cells(comparison)),
        *map(html.note, _notes(comparison)),
    )


def _summary(comparison: Comparison) -> str:
    work, threads = comparison.workload, comparison.threads
    return (
        f"{work['name']}: {work['documents']:,} documents, {work['columns']:,} columns, "
        f"{work['values_per_document']:,.1f} values a row; k = {comparison.k}, "
        f"{comparison.queries} as queries, {threads} thread{'s' * (threads > 1)}"
    )


def _name(result: Result) -> str:
    return result.name + " *" * result.sampled


def _cells(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            _name(result),
            _figure(result.build_seconds),
            _figure(result.queries_per_second),
            _figure(result.cold_seconds),
            _figure(result.warm_seconds),
            _figure(comparison.speed_up(result)),
            *(
                _figure(size and size / 1e6)
                for size in (result.peak_host_bytes, result.peak_device_bytes)
            ),
            number(result.recall, ".4f"),
            number(result.gsd_error, "+z.4f"),
        ]
        for result in comparison.finished
    ]
    shown = [i for i, n in enumerate(_HEADER) if n != "device MB" or comparison.hardware["gpu"]]
    return [_HEADER[i] for i in shown], [[row[i] for i in shown] for row in rows]


def _figure(value: float | None) -> str:
    """Three figures, or all of a whole number."""
    return number(value, ",.0f" if value and value >= 99.95 else "#.3g")


def _notes(comparison: Comparison) -> list[str]:
    notes = [f"{r.name}: {r.status} ({r.reason})" for r in comparison.results if r.status != "ok"]
    ran, machine = comparison.finished, comparison.hardware
    if sampled := [f"{r.name} {r.queries_timed:,}" for r in ran if r.sampled]:
        notes.append(f"* Extrapolated from a random sample of queries: {', '.join(sampled)}.")
    if inexact := [f"{r.name} is {r.kind}" for r in ran if r.name in PEERS and r.kind != "exact"]:
        notes.append(f"{'; '.join(inexact)}.")
    notes += [f"{r.name} ran as {ran_as}." for r in ran if (ran_as := r.ran_as) != r.name]
    if peer := comparison.fastest_peer:
        notes.append(f"Speed-up is in warm time, over the fastest exhaustive peer, {peer.name}.")
    notes.append(
        f"Recall and GSD error are on up to {comparison.documents_checked:,} documents, "
        f"whose exact GSD is {number(comparison.gsd, '.4f')}."
    )
    parts = [machine["processor"], f"{machine['cores']} cores", *machine["vector_instructions"]]
    notes.append(", ".join(filter(None, [*parts, machine["gpu"], machine["system"]])))
    notes.append(", ".join(f"{name} {version}" for name, version in comparison.versions.items()))
    return notes
