"""Files to a corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..runtime import Runtime
from .arrays import numbered, repeated, strings
from .columns import Columns, Layout
from .corpus import Corpus, Source
from .decoding import PathLike, blaming, decode, read_bytes, read_text
from .delimited import read_delimited
from .ids import Tolerance, require_unique
from .kaldi import read_keyed
from .keys import is_keyed
from .lines import first_lines, read_lines
from .pairing import pair
from .transcript import Transcript


def read_table(path: PathLike) -> pa.Table:
    with blaming(path):
        return read_delimited(decode(read_bytes(path))[0], Columns().knows)[0]


def read_replacements(path: PathLike) -> dict[str, str]:
    return dict(line.partition("\t")[::2] for line in read_text(path).splitlines() if line.strip())


def read_corpus(
    references: Any,
    *hypotheses: PathLike,
    format: str | None = None,
    encoding: str | None = None,
    systems: Sequence[str] = (),
    reference_column: str | None = None,
    id_column: str | None = None,
    speaker_column: str | None = None,
    group_column: str | None = None,
    missing_as_empty: bool = False,
    ignore_extra: bool = False,
    cut: str = "auto",
    runtime: Runtime | None = None,
) -> Corpus:
    named = Columns(reference_column, systems, id_column, speaker_column, group_column)
    sources, found = [], {}
    ref = references
    for i, path in enumerate([references, *hypotheses]):
        if isinstance(path, Transcript):
            continue
        with blaming(path):
            data, coding = decode(read_bytes(path), encoding)
            if ".tsv" in Path(path).name or ".csv" in Path(path).name:
                layout, kind = Layout(read_delimited(data, named.knows)[0], named, not i), "tsv"
                if not i:
                    ref = layout.references()
                if i or not hypotheses:
                    found |= {k: v.texts for k, v in layout.systems(not i).items()}
                notes: list[str] = []
            else:
                kind = format or ("kaldi" if is_keyed(first_lines(data)) else "lines")
                transcript = read_keyed(data) if kind == "kaldi" else read_lines(data)
                if i:
                    tolerance = Tolerance(missing_as_empty, ignore_extra)
                    found[Path(path).stem], notes = pair(ref, transcript, tolerance)
                else:
                    ref, notes = transcript, []
            if not i and ref.ids is not None:
                require_unique(ref.ids)
            sources.append(Source(str(path), kind, coding, len(ref), tuple(notes)))
    ids = numbered(len(ref)) if ref.ids is None else ref.ids
    keyed = ref.ids is not None
    return Corpus(
        ids, ref.texts, found, ref.speakers, ref.groups, ref.starts, ref.ends, sources, keyed
    )


def known_documents(ids: Any, count: int) -> Transcript:
    if ids is not None:
        ids = ids.cast(pa.large_string()) if isinstance(ids, pa.Array) else strings(ids)
    return Transcript(repeated("", count), ids)
