"""Systems side by side on the same references, with intervals, paired tests and breakdowns."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..alignment import Alignment
from ..distortion import Distortion, ReferenceSpace
from ..errors import InputError
from .bootstrap import Bootstrap, Estimate, Rates
from .explanation import Explanation
from .frames import Listing
from .labels import Labels, listed, require_one_each, resampling_units
from .repairs import Repairs
from .scores import PairedTest, Part, System

if TYPE_CHECKING:
    import pandas

BREAKDOWNS = ("length", "speaker", "group")

Documents = NDArray[np.intp] | slice


class Comparison:
    """`comparison[name]` is a system, and `tests` has each pair of systems on each metric.

    `results` holds each system's alignment and distortion over the same references of `space`.
    The other arguments are `compare`'s.
    """

    def __init__(
        self,
        space: ReferenceSpace,
        results: Mapping[str, tuple[Alignment, Distortion]],
        *,
        ids: Any = None,
        groups: Any = None,
        speakers: Any = None,
        resample: str | None = None,
        bootstrap: Bootstrap | None = None,
    ) -> None:
        self.space, self.bootstrap = space, bootstrap or Bootstrap()
        self._ids, self._results = ids, results
        positions = next(iter(results.values()))[1].positions
        labels = Labels.named(len(space), groups=groups, speakers=speakers)
        self._labels = {what: each[positions] for what, each in labels.items()}
        self.resampled, self._units = resampling_units(self._labels, resample)
        self.units = (
            len(positions)
            if self._units is None
            else int(np.count_nonzero(np.bincount(self._units)))
        )
        rates, names = self._rates(slice(None), self._units), list(results)
        self.systems = Listing(
            System(name, estimates, *results[name])
            for name, estimates in zip(names, _estimates(rates), strict=True)
        )
        self.tests = Listing(
            PairedTest(metric, names[d.first], names[d.second], d.estimate, d.p, d.p_adjusted)
            for metric, each in rates.items()
            for d in each.differences()
        )

    def __getitem__(self, name: str) -> System:
        return {system.name: system for system in self.systems}[name]

    @property
    def breakdowns(self) -> list[str]:
        """What `breakdown` can go by."""
        return [by for by in BREAKDOWNS if by == "length" or f"{by}s" in self._labels]

    def breakdown(self, by: str, largest: int | None = None) -> Listing[Part]:
        """Each system on each "speaker", "group" or band of reference "length".

        With `largest`, on only that many, those with the most documents. The interval of a
        speaker or a group resamples its own documents.
        """
        if by not in self.breakdowns:
            raise InputError(f"cannot break down by {by!r}: there is {', '.join(self.breakdowns)}")
        if by == "length":
            members = Labels.of_lengths(self.systems[0].alignment.references.lengths).members()
        else:
            members = self._labels[f"{by}s"].members()
        had, parts = self.systems[0].distortion.counts[1], {}
        # In order of size, since labels of one size share their resamples.
        for label in sorted(members, key=lambda label: -len(members[label]))[:largest]:
            documents = members[label]
            units = self._units[documents] if by == "length" and self._units is not None else None
            sizes = len(documents), int(np.count_nonzero(had[documents]))
            found = zip(self._results, _estimates(self._rates(documents, units)), strict=True)
            parts[label] = [Part(name, estimates, label, *sizes) for name, estimates in found]
        return Listing(part for label in members for part in parts.get(label, []))

    def explain(
        self, name: str | None = None, *, top: int = 10, candidates: int | None = None
    ) -> Explanation:
        """What a system should fix first, and the documents that it moved most: `top` of each.

        `candidates` is how many repairs to try. One system needs no name.
        """
        if name is None and len(self.systems) > 1:
            raise InputError(f"name the system to explain: {', '.join(self._results)}")
        system = self.systems[0] if name is None else self[name]
        repairs = Repairs(self.space, system.alignment, system.distortion)
        return Explanation.of(repairs, top, candidates, self.id_of)

    def id_of(self, position: int) -> Any:
        """A document's id, or its position if there are no ids."""
        if self._ids is None:
            return position
        found = self._ids[position]
        return found.as_py() if hasattr(found, "as_py") else found

    def summary(self) -> dict[str, Any]:
        """The figures as plain values; an undefined one is NaN."""
        return {
            "systems": self.systems.summary(),
            "tests": self.tests.summary(),
            "intervals": vars(self.bootstrap) | {"resampled": self.resampled, "units": self.units},
        }

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each system."""
        return self.systems.to_frame()

    def write_report(self, path: str | os.PathLike[str], *, top: int = 10) -> None:
        """Write a self-contained HTML page, which explains every system."""
        from ..report.comparison import write_report

        write_report(path, self, {name: self.explain(name, top=top) for name in self._results})

    def __repr__(self) -> str:
        level = (
            f"{self.bootstrap.confidence * 100:g}% intervals over {self.units:,} {self.resampled}"
        )
        head = f"Comparison({len(self.space.collection):,} documents, {level})"
        return "\n  ".join([head, *map(repr, self.systems)])

    def _rates(self, documents: Documents, units: NDArray[np.intp] | None) -> dict[str, Rates]:
        alignments, distortions = zip(*self._results.values(), strict=True)
        lost = [each.counts[0][documents] for each in distortions]
        counts = [each.counts[documents].T for each in alignments]
        return {
            "gsd": self.bootstrap.distortions(lost, distortions[0].counts[1][documents], units),
            "wer": self.bootstrap.rates(
                [s + d + i for _, s, d, i in counts], [c + s + d for c, s, d, _ in counts], units
            ),
        }


def _estimates(rates: dict[str, Rates]) -> list[dict[str, Estimate]]:
    """For each system, its estimate of each metric."""
    rows = zip(*(each.estimates() for each in rates.values()), strict=True)
    return [dict(zip(rates, row, strict=True)) for row in rows]


def compare(
    references: Any,
    systems: Any,
    *,
    ids: Any = None,
    groups: Any = None,
    speakers: Any = None,
    resample: str | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """GSD and WER of each system, with confidence intervals and paired tests.

    `references` is a column, with `ReferenceSpace`'s options, or a space. `systems` maps names to
    columns of hypotheses, or is one column. `ids`, `groups` and `speakers` label the documents.
    Intervals resample "groups", or else "speakers", or else "documents", unless `resample` says.

    >>> spoken = ["red wine", "red rose", "dry wine", "wild rose"]
    >>> heard = {"old": ["read wine", *spoken[1:]], "new": spoken}
    >>> [system.gsd for system in compare(spoken, heard, k=2, min_words=1).systems]
    [0.125, 0.0]
    """
    bootstrap = Bootstrap(confidence, seed)
    if not isinstance(references, ReferenceSpace):
        references = ReferenceSpace(references, **options)
    elif options:
        raise InputError(f"the space is built already, so it cannot take {', '.join(options)}")
    space = references
    if ids is not None:
        ids = ids if hasattr(ids, "to_pylist") else listed(ids, "ids")
        require_one_each(len(space), len(ids), "ids")
    results = {}
    for name, hypotheses in _named(systems).items():
        try:
            alignment = space.align(hypotheses)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        results[name] = alignment, space.score(alignment.hypotheses)
    labels = {"ids": ids, "groups": groups, "speakers": speakers, "resample": resample}
    return Comparison(space, results, bootstrap=bootstrap, **labels)


def _named(systems: Any) -> dict[str, Any]:
    if hasattr(systems, "columns"):  # a data frame or an Arrow table
        systems = {
            name: systems[name] for name in getattr(systems, "column_names", systems.columns)
        }
    if not isinstance(systems, Mapping):
        return {"hypotheses": systems}
    if not systems:
        raise InputError("there are no systems to compare")
    return {str(name): column for name, column in systems.items()}
