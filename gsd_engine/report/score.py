"""What `score` found, for the terminal and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

from ..analysis import Comparison
from ..analysis.bootstrap import RESAMPLES
from ..analysis.explanation import Explanation
from ..analysis.frames import Listing
from ..analysis.scores import Part
from . import terminal
from .explanation import fixes_table, movers_table
from .tables import Table, counted, intervals_note, margin, p_value
from .terminal import number

_SMALL = 1000  # documents, below which chance alone keeps many neighbours
_MOST_PAIRS = 6
FORMATS = {"gsd": ".4f", "wer": ".2%"}


@dataclass(frozen=True)
class Scorecard:
    """A comparison, and the further results that were asked for."""

    comparison: Comparison
    sources: Sequence[Any]
    chance: float | None
    breakdowns: dict[str, Listing[Part]]
    explanations: dict[str, Explanation]

    @classmethod
    def of(
        cls, comparison: Comparison, sources: Sequence[Any], by: Sequence[str], top: int | None
    ) -> "Scorecard":
        """Every search happens here. `top` asks for explanations of that length."""
        space, explained = comparison.space, comparison.systems if top else []
        return cls(
            comparison,
            sources,
            space.chance(comparison.bootstrap.seed) if len(space.collection) < _SMALL else None,
            {kind: comparison.breakdown(kind) for kind in by},
            {each.name: comparison.explain(each.name, top=top or 1) for each in explained},
        )

    @property
    def rate(self) -> str:
        return "CER" if self.comparison.systems[0].alignment.unit == "character" else "WER"

    def summary(self) -> dict[str, Any]:
        summary = self.comparison.summary()
        for system in summary["systems"]:
            if explanation := self.explanations.get(system["name"]):
                system |= explanation.summary()
        return summary | {
            "chance": self.chance,
            "breakdowns": {kind: parts.summary() for kind, parts in self.breakdowns.items()},
            "sources": [source.describe() for source in self.sources],
        }

    def show(self, explained: bool) -> None:
        tables = [self.scores(), self.errors(), self.tests(_MOST_PAIRS)]
        tables += [
            self.breakdown(f"By {kind}", kind, parts) for kind, parts in self.breakdowns.items()
        ]
        for name, explanation in self.explanations.items() if explained else []:
            gsd = self.comparison[name].gsd
            tables += [fixes_table(name, gsd, explanation), movers_table(name, explanation)]
        facts = terminal.lines([*self.sources, *self.facts()])
        terminal.show(facts, *(table.terminal() for table in tables if table.rows))

    def facts(self) -> list[str]:
        """What the scores were measured on."""
        space, moved = self.comparison.space, self.comparison.systems[0].distortion
        settings = space.describe()
        collection = f"Collection: {counted(len(space.collection), 'document')}, k = {space.k}"
        if short := len(space) - len(space.collection):
            collection += f"; {short:,} under {settings['min_words']} words count only for WER"
        if moved.without_neighbours:
            collection += f"; {moved.without_neighbours:,} with no neighbour to lose"
        normaliser, alignment = settings["normaliser"], self.comparison.systems[0].alignment
        method = f"Normaliser: {normaliser['rule']}"
        if normaliser["replacements"]:
            method += f" with {counted(len(normaliser['replacements']), 'replacement')}"
        if alignment.unit == "character":
            method += ", by character"
        if alignment.settings["sclite"]:
            method += ". Alignment: sclite"
        method += f". Space: {settings['model'] or settings['weighting']}"
        if settings["stem"]:
            method += f", stemmed ({settings['stem']})"
        return [f"{collection}.", f"{method}. Backend: {space.backend}."]

    def scores(self) -> Table:
        comparison = self.comparison
        ks = comparison.systems[0].distortion.ks[1:]
        rows = [
            [
                system.name,
                *(format(system.estimates[metric], spec) for metric, spec in FORMATS.items()),
                *(format(system.by_k[k], FORMATS["gsd"]) for k in ks),
            ]
            for system in comparison.systems
        ]
        sampled = getattr(comparison.bootstrap, "note", None)
        notes = [sampled or intervals_note(comparison.units.describe(comparison.bootstrap))]
        if self.chance is not None:
            notes.append(
                f"In a collection this small, wholly wrong transcripts would score a GSD of about "
                f"{number(self.chance, '.2f')}. Only scores on the same references compare."
            )
        return Table(
            "", ["system", "GSD", self.rate, *(f"GSD, k = {k}" for k in ks)], rows, 1, notes
        )

    def errors(self) -> Table:
        counts = ["correct", "substitutions", "deletions", "insertions"]
        rows = [
            [
                system.name,
                *(f"{getattr(system.alignment, name):,}" for name in counts),
                number(system.alignment.filler_wer, ".2%"),
                number(system.alignment.digit_wer, ".2%"),
            ]
            for system in self.comparison.systems
        ]
        note = "Fillers and digits: the points of WER that involve a filled pause, or a digit."
        header = ["system", "correct", "subst.", "deleted", "inserted", "fillers", "digits"]
        return Table("", header, rows, notes=[note])

    def tests(self, most: int) -> Table:
        """Every pair, or if there are more than `most`, those next to each other in GSD."""
        ranked = [each.name for each in sorted(self.comparison.systems, key=lambda s: s.gsd)]
        every = list(combinations(ranked, 2))
        pairs = every if len(every) <= most else list(pairwise(ranked))
        rows = []
        for better, worse in pairs:
            tests = {metric: self.comparison.test(worse, better, metric) for metric in FORMATS}
            rows.append([f"{worse} - {better}"])
            for metric, test in tests.items():
                gap = margin(test.difference, FORMATS[metric])
                rows[-1] += [gap, p_value(test.p_adjusted, 2 / RESAMPLES)]
        notes = (
            [f"p is adjusted for {len(every)} pairs by Holm's method; ± is not."]
            if len(every) > 1
            else []
        )
        if len(pairs) < len(every):
            notes.append("These pairs are adjacent in GSD; --json has them all.")
        return Table("Paired differences", ["", "GSD", "p", self.rate, "p"], rows, 1, notes)

    def breakdown(self, title: str, kind: str, parts: Sequence[Part], *notes: str) -> Table:
        labels = 2 if len(self.comparison.systems) > 1 else 1
        rows = [
            [
                *[part.label or "(none)", part.name][:labels],
                f"{part.documents:,}",
                *(format(part.estimates[metric], spec) for metric, spec in FORMATS.items()),
            ]
            for part in parts
        ]
        names = ["words" if kind == "length" else kind, "system"][:labels]
        return Table(title, [*names, "documents", "GSD", self.rate], rows, labels, notes)
