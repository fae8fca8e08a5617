"""What `score` found, as a page."""

import os
from collections import Counter
from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from ..analysis.frames import Listing
from ..analysis.scores import Part, System
from . import charts, documents, html
from .explanation import fixes_table
from .score import FORMATS, Scorecard
from .tables import counted
from .terminal import number

_MOST_CARDS = 10
_MOST_PAIRS = 66
_MOST_ROWS = 150


def write_report(path: str | os.PathLike[str], card: Scorecard) -> None:
    comparison = card.comparison
    systems, tests = comparison.systems, card.tests(_MOST_PAIRS)
    tails = {name: explanation.long_tail for name, explanation in card.explanations.items()}
    parts = {by: comparison.breakdown(by, _most_labels(card)) for by in comparison.breakdowns}
    html.write_page(
        path,
        "How much recognition errors distort the collection",
        html.paragraph(
            "A document's semantic distortion (SD) is the share of its nearest neighbours that it "
            "loses when its reference is replaced by the recognised text. GSD is the mean: 0 is "
            "no damage, and 1 is every neighbour lost."
        ),
        html.paragraph(" ".join(card.facts())),
        html.headline(_figures(card)),
        html.section(
            "Scores",
            charts.systems(systems) if len(systems) > 1 else None,
            card.scores().html(),
            card.errors().html(),
            html.details("Paired tests", tests.html(), opened=len(tests.rows) <= 6)
            if tests.rows
            else None,
        ),
        html.section(
            "Where the distortion lies",
            html.columns(
                charts.distribution({system.name: system.distortion.sd for system in systems}),
                charts.sd_against_wer(systems),
                charts.by_length(parts["length"]),
                charts.long_tails(tails, "The long tail of substitution pairs, commonest first."),
            ),
            *(_breakdown(card, kind, each) for kind, each in parts.items()),
        ),
        html.section(
            "The costliest errors and the worst documents",
            *(
                html.details(name, *explained(card, name), opened=not i)
                for i, name in enumerate(card.explanations)
            ),
        ),
        html.section(
            "About these figures",
            *map(html.note, card.sources),
            html.settings(comparison.summary()["settings"]),
        ),
    )


def explained(card: Scorecard, name: str) -> Iterator[Markup]:
    """One system's costliest errors, and the documents that it moved most."""
    system, explanation = card.comparison[name], card.explanations[name]
    if not explanation.movers:
        yield html.paragraph("No document lost a neighbour.")
        return
    if explanation.fixes:
        yield fixes_table(name, system.gsd, explanation).html()
    else:
        yield html.paragraph("No single repair that was tried lowers GSD.")
    yield html.element("h3", "Documents that moved most")
    yield documents.key()
    yield from (documents.document(card.comparison, system, mover) for mover in explanation.movers)


def _figures(card: Scorecard) -> list[tuple[str, str, str]]:
    systems = card.comparison.systems
    if len(systems) > 1:
        best = sorted(systems, key=lambda system: system.gsd)[:_MOST_CARDS]
        return [
            (each.name, number(each.gsd, ".4f"), f"GSD, at {number(each.wer, '.2%')} {card.rate}")
            for each in best
        ]
    system = systems[0]
    sd = system.distortion.sd[~np.isnan(system.distortion.sd)]
    scored = f"of {counted(len(sd), 'scored document')}"
    return [
        ("GSD", number(system.gsd, ".4f"), _bounds(system, "gsd")),
        (card.rate, number(system.wer, ".2%"), _bounds(system, "wer")),
        ("Kept every neighbour", f"{np.count_nonzero(sd == 0):,}", scored),
        ("Lost every neighbour", f"{np.count_nonzero(sd == 1):,}", scored),
    ]


def _bounds(system: System, metric: str) -> str:
    each, spec = system.estimates[metric], FORMATS[metric]
    return "" if np.isnan(each.low) else f"interval {each.low:{spec}} to {each.high:{spec}}"


def _breakdown(card: Scorecard, kind: str, parts: Listing[Part]) -> Markup:
    if kind == "length":
        return html.details("By length", card.breakdown("", kind, parts).html())
    totals: Counter[str] = Counter()
    for part in parts:
        totals[part.label] += np.nan_to_num(part.gsd)
    note = "Highest GSD first."
    if len(totals) == _most_labels(card):
        note += f" These {len(totals)} have the most documents; --by {kind} lists them all."
    table = card.breakdown("", kind, sorted(parts, key=lambda part: -totals[part.label]), note)
    return html.details(f"By {kind}", table.html())


def _most_labels(card: Scorecard) -> int:
    return max(_MOST_ROWS // len(card.comparison.systems), 50)
