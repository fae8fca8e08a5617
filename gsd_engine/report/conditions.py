"""The error conditions, in words and tables."""

from collections.abc import Iterable, Mapping, Sequence

from rich.console import RenderableType

from ..analysis import Findings
from ..analysis.contrasts import Condition
from ..analysis.experiment import TABLE_1, TABLE_2
from . import terminal
from .tables import Table, counted, intervals_note, margin, p_value
from .terminal import number

NO_TABLE_2 = (
    "Table 2 (similar and dissimilar substitutions) needs a measure of word similarity: "
    "give --thesaurus, --similarity-model or --similarity-table."
)
LEVELS = (
    "Compare conditions with each other, not with the GSD paper's figures: the level depends on "
    "the collection, and the paper's turns and exact weighting are not published."
)
_HALVES = {
    "groups": "whole groups",
    "documents": "alternate documents, as there are no groups to keep apart",
    "mask": "the given mask",
}


def show(systems: Mapping[str, Findings], sources: Iterable[object] = ()) -> None:
    blocks: list[RenderableType] = []
    for name, findings in systems.items():
        blocks.append(terminal.plain(name, "bold").append(f": {pairs(findings)}", "not bold"))
        blocks += [table.terminal() for table in tables(findings)]
    terminal.show(
        terminal.lines([*sources, design(findings)]), *blocks, terminal.lines(caveats(findings))
    )


def design(findings: Findings) -> str:
    split = findings.design
    left_out = {"too short": split["too_short"], "with no neighbour": split["without_neighbours"]}
    omitted = ", ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
    return (
        f"Split by {_HALVES[split['split']]}: {split['development_documents']:,} development "
        f"documents, and a test collection of {split['documents']:,}"
        f"{omitted and f' (not scored: {omitted})'}. Backend: {split['backend']}. "
        f"{intervals_note(split['intervals'])}"
    )


def pairs(findings: Findings) -> str:
    tail = findings.long_tail
    if not tail.pairs:
        return "The development half has no substitutions, so every pair is infrequent."
    return (
        f"{counted(tail.substitutions, 'development substitution')} in "
        f"{counted(tail.pairs, 'distinct pair')}. Pairs seen once make up "
        f"{tail.singleton_share:.1%} of them, and pairs below the cutoff of {findings.cutoff} "
        f"make up {tail.share_below(findings.cutoff):.1%}."
    )


def caveats(findings: Findings) -> list[str]:
    return [LEVELS] if findings.similarity else [NO_TABLE_2, LEVELS]


def tables(findings: Findings) -> list[Table]:
    found = [_conditions("Table 1: frequent and infrequent substitutions", findings, TABLE_1)]
    if rated := findings.similarity:
        note = (
            f"{rated.measure} rated {rated.rated:,} of the test half's "
            f"{counted(rated.pairs, 'distinct pair')}. The top third are rated "
            f"{number(rated.similar_from, '.3g')} or more, the bottom third "
            f"{number(rated.dissimilar_to, '.3g')} or less."
        )
        title = "Table 2: similar and dissimilar substitutions"
        found.append(_conditions(title, findings, TABLE_2, note[0].upper() + note[1:]))
    if custom := [name for name in findings.conditions if name not in TABLE_1 + TABLE_2]:
        found.append(_conditions("Custom conditions", findings, custom))
    return [*found, _contrasts(findings)]


def _conditions(title: str, findings: Findings, names: Sequence[str], *notes: str) -> Table:
    def row(each: Condition) -> list[str]:
        figures = each.rise, each.rise_per_1000, each.mean_idf
        cells = map(number, figures, ("+.4f", "+.5f", ".2f"))
        return [each.name, f"{each.estimate:.4f}", f"{each.errors:,}", *cells]

    header = ["condition", "GSD", "errors", "rise", "per 1,000", "mean idf"]
    return Table(title, header, [row(findings[name]) for name in names], notes=notes)


def _contrasts(findings: Findings) -> Table:
    rows = [
        [
            each.name,
            f"{each.first.errors:,}:{each.second.errors:,}",
            margin(each.difference, ".4f"),
            p_value(each.p, 1e-300),
        ]
        for each in findings.contrasts
    ]
    note = (
        "p is from Wilcoxon's signed-rank test. A matched contrast adds back equally many errors "
        "on each side, at each level of idf."
    )
    return Table("Contrasts", ["contrast", "errors", "GSD", "p"], rows, notes=[note])
