"""Plots of distortion. Each draws counts or means, so its size does not grow with the corpus."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ..analysis.long_tail import LongTail
from ..analysis.scores import Part, System
from . import plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TENTHS = np.arange(11) / 10
_FEWEST = 5  # documents behind a plotted mean


def systems(scored: Sequence[System]) -> Markup:
    def draw(*panels: "Axes") -> None:
        colours = list(map(plots.colour, range(len(scored))))
        for axes, metric in zip(panels, ("gsd", "wer"), strict=True):
            named = {system.name: system.estimates[metric] for system in scored}
            plots.estimates(axes, named, metric.upper(), colours)
        panels[1].tick_params(labelleft=False)
        panels[1].xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}%")

    caption = (
        "Each system with its interval. Systems share their documents, so judge a difference by "
        "the paired tests, not by whether these overlap."
    )
    return plots.plot(caption, draw, (10.8, 0.8 + 0.28 * len(scored)), (1, 2))


def distribution(sds: Mapping[str, NDArray[np.float64]]) -> Markup:
    def draw(axes: "Axes") -> None:
        width = 0.08 / len(sds)
        for i, (name, sd) in enumerate(sds.items()):
            counts = np.bincount(_tenth(sd[~np.isnan(sd)]), minlength=len(_TENTHS))
            at, shares = _TENTHS - 0.04 + (i + 0.5) * width, counts / max(counts.sum(), 1)
            axes.bar(at, shares, width, color=plots.colour(i), label=plots.label(name))
        axes.set(xlabel="SD", ylabel="share of documents", xticks=_TENTHS[::2])
        axes.yaxis.set_major_formatter(lambda y, _: f"{100 * y:g}%")
        _legend(axes, len(sds))

    return plots.plot("How many of their neighbours documents lose, to the nearest tenth.", draw)


def sd_against_wer(scored: Sequence[System]) -> Markup:
    def draw(axes: "Axes") -> None:
        for i, system in enumerate(scored):
            sd, wer = system.distortion.sd, system.alignment.document_wer
            sd, wer = (values[~np.isnan(sd + wer)] for values in (sd, wer))
            bands = _tenth(wer)
            sizes = np.bincount(bands, minlength=len(_TENTHS))
            means = np.bincount(bands, sd, len(_TENTHS)) / np.maximum(sizes, 1)
            shown = sizes >= min(_FEWEST, max(sizes.max(), 1))
            name = plots.label(system.name)
            axes.plot(_TENTHS[shown], means[shown], ".-", color=plots.colour(i), label=name)
            if len(scored) == 1:
                cells = np.bincount(_tenth(sd) * len(_TENTHS) + bands, minlength=len(_TENTHS) ** 2)
                x, y = (grid.ravel()[cells > 0] for grid in np.meshgrid(_TENTHS, _TENTHS))
                areas = 260 * cells[cells > 0] / max(cells.max(), 1)
                axes.scatter(x, y, areas, plots.GREY, alpha=0.45, linewidths=0)
        axes.set(xlabel="the document's WER", ylabel="SD", xlim=(-0.06, 1.06), ylim=(-0.07, 1.07))
        axes.set_xticks(_TENTHS[::2], ["0%", "20%", "40%", "60%", "80%", "100%+"])
        _legend(axes, len(scored))

    discs = " A disc's area is its number of documents." * (len(scored) == 1)
    return plots.plot(f"Mean SD at each word error rate.{discs}", draw)


def by_length(parts: Sequence[Part]) -> Markup:
    def draw(axes: "Axes") -> None:
        names = list(dict.fromkeys(part.name for part in parts))
        for i, name in enumerate(names):
            bands = [part for part in parts if part.name == name and part.scored]
            at = np.arange(len(bands)) + 0.4 * ((i + 0.5) / len(names) - 0.5)
            gsds = [part.estimates["gsd"] for part in bands]
            colour = plots.colour(i)
            axes.vlines(at, [each.low for each in gsds], [each.high for each in gsds], colour)
            axes.plot(at, [each.value for each in gsds], ".", color=colour, label=plots.label(name))
        axes.set_xticks(range(len(bands)), [part.label.replace("-", "-\n") for part in bands])
        axes.set(xlabel="words in the reference", ylabel="GSD")
        _legend(axes, len(names))

    return plots.plot("GSD by document length, with intervals.", draw)


def long_tails(tails: Mapping[str, LongTail], caption: str, cutoff: int | None = None) -> Markup:
    def draw(axes: "Axes") -> None:
        for i, (name, tail) in enumerate(tails.items()):
            starts = np.flatnonzero(np.diff(tail.counts, prepend=0))  # a step per distinct count
            steps = tail.counts[starts], np.append(starts, tail.pairs) + 1
            axes.stairs(*steps, baseline=None, color=plots.colour(i), label=plots.label(name))
        if cutoff:
            axes.axhline(cutoff, color=plots.GREY, linestyle="--", linewidth=1)
            axes.annotate(
                f"frequent: {cutoff} or more", (1, cutoff), (0, 3), textcoords="offset points"
            )
        highest = max(cutoff or 1, *(tail.counts.max(initial=1) for tail in tails.values()))
        axes.set(xlim=(0.9, 2 * max(5, *(tail.pairs for tail in tails.values()))))
        axes.set(ylim=(0.7, 2 * max(5, highest)), xscale="log", yscale="log")
        axes.set(xlabel="rank of the pair", ylabel="times it occurs")
        _legend(axes, len(tails))

    return plots.plot(caption, draw)


def _tenth(values: NDArray[np.float64]) -> NDArray[np.intp]:
    return (np.minimum(values, 1) * 10 + 0.5).astype(np.intp)


def _legend(axes: "Axes", entries: int) -> None:
    if entries > 1:
        axes.figure.legend(loc="outside upper center", ncols=min(entries, 4), fontsize=8)
