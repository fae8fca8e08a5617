"""References tokenised once, and any number of hypotheses aligned to them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..runtime import Progress, Runtime
from ..text import Normaliser, Tokens, Vocabulary, tokenise
from ..text.normaliser import NormaliserLike
from . import _native
from .result import Alignment


class Aligner:
    def __init__(
        self,
        references: Any,
        normaliser: NormaliserLike | None = None,
        *,
        sclite: bool = False,
        runtime: Runtime | None = None,
    ) -> None:
        self.normaliser = Normaliser.of(normaliser or "default")
        self.sclite, self.runtime = sclite, runtime or Runtime()
        self.references = tokenise(
            references, self.normaliser, runtime=self.runtime, name="references"
        )

    def align(self, hypotheses: Any, rows: ArrayLike | None = None) -> Alignment:
        references = self.references if rows is None else self.references.take(np.asarray(rows))
        heard = tokenise(
            hypotheses,
            self.normaliser,
            onto=references.vocabulary,
            runtime=self.runtime,
            name="hypotheses",
        )
        if len(heard) != len(references):
            raise InputError(
                f"there are {len(references):,} references but {len(heard):,} hypotheses"
            )
        tags, offsets, counts = _native.align(
            references.ids,
            references.offsets,
            heard.ids,
            heard.offsets,
            self.sclite,
            self.runtime.workers,
            lambda done: None,
        )
        totals = counts.sum(0).tolist()
        wrong = int(np.count_nonzero(np.diff(offsets) != counts[:, 0]))
        settings = {"normaliser": self.normaliser.describe(), "sclite": self.sclite}
        return Alignment(
            *totals,
            len(heard),
            wrong,
            Tokens(references.ids, references.offsets, heard.vocabulary),
            heard,
            tags,
            offsets,
            counts,
            settings,
        )

    def state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        tokens = self.references
        settings = {
            "normaliser": self.normaliser.describe(),
            "sclite": self.sclite,
            "words": list(tokens.vocabulary.words),
        }
        return {"ids": tokens.ids, "offsets": tokens.offsets}, settings

    @classmethod
    def from_state(
        cls,
        arrays: dict[str, Any],
        settings: dict[str, Any],
        *,
        normaliser: NormaliserLike | None = None,
        runtime: Runtime | None = None,
    ) -> "Aligner":
        tokens = Tokens(arrays["ids"], arrays["offsets"], Vocabulary(settings["words"]))
        return cls(
            tokens,
            normaliser or Normaliser(**settings["normaliser"]),
            sclite=settings["sclite"],
            runtime=runtime,
        )


def align(
    references: Any,
    hypotheses: Any,
    *,
    normaliser: NormaliserLike | None = None,
    sclite: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Alignment:
    runtime = Runtime(threads=threads, progress=progress)
    return Aligner(references, normaliser, sclite=sclite, runtime=runtime).align(hypotheses)
