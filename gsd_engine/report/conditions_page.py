"""The error conditions, as a page."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from markupsafe import Markup

from ..analysis import Findings
from ..analysis.experiment import TABLE_1
from . import charts, conditions, html, plots
from .score import Scorecard
from .score_page import explained
from .tables import Table, counted
from .terminal import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LISTED = 10


def write_report(
    path: str | os.PathLike[str], systems: Mapping[str, Findings], sources: Iterable[object] = ()
) -> None:
    """The page also explains each system's whole hypotheses, which takes further searches."""
    first = next(iter(systems.values()))
    html.write_page(
        path,
        "Which kinds of error distort the collection",
        html.paragraph(
            "Each condition keeps a transcript's correct words and adds back one kind of error. "
            "GSD is the share of its nearest neighbours that a document then loses (its SD), on "
            "average: 0 is no damage, and 1 is every neighbour lost."
        ),
        html.paragraph(conditions.design(first)),
        *(_section(name, findings) for name, findings in systems.items()),
        html.section(
            "About these figures",
            *map(html.note, [*conditions.caveats(first), *sources]),
            html.settings(first.design["settings"]),
        ),
    )


def _section(name: str, findings: Findings) -> Markup:
    card = Scorecard.of(findings.comparison(name), [], [], _LISTED)
    tail, table_1 = findings.long_tail, [findings[each] for each in TABLE_1]
    estimates = {each.name: each.estimate for each in findings.conditions.values()}
    commonest = [(spoken, heard, f"{count:,}") for spoken, heard, count in tail.commonest[:_LISTED]]
    return html.section(
        name,
        html.headline(
            (
                f"GSD, {each.name}",
                number(each.gsd, ".4f"),
                f"{counted(each.errors, 'error')} added back",
            )
            for each in table_1
        ),
        html.columns(
            plots.plot(
                "Each condition with its interval. Conditions share their documents, so judge a "
                "difference by its contrast, not by whether these overlap.",
                lambda axes: plots.estimates(axes, estimates, "GSD"),
            ),
            plots.plot("Each contrast with its interval.", lambda axes: _gaps(axes, findings)),
        ),
        *(table.html() for table in conditions.tables(findings)),
        html.element("h3", "The long tail"),
        html.paragraph(conditions.pairs(findings)),
        html.columns(
            charts.long_tails(
                {name: tail}, "The development half's pairs, commonest first.", findings.cutoff
            ),
            Table("Commonest pairs", ["spoken", "recognised", "count"], commonest, 2).html(),
        )
        if tail.pairs
        else None,
        html.element("h3", "Where the distortion lies in the test half"),
        html.columns(
            charts.distribution({each.name: each.sd for each in table_1}),
            charts.sd_against_wer(card.comparison.systems),
        ),
        html.details(
            "The costliest errors and the worst documents", *explained(card, name), opened=True
        ),
    )


def _gaps(axes: "Axes", findings: Findings) -> None:
    gaps = {each.name: each.difference for each in findings.contrasts}
    axes.axvline(0, color=plots.GREY, linewidth=1)
    colours = [plots.colour(each.matched) for each in findings.contrasts]
    plots.estimates(axes, gaps, "difference in GSD", colours)
    axes.locator_params(axis="x", nbins=5)
