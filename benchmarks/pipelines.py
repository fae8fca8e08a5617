"""Saved spaces, streaming, sampling and Ray.

    python benchmarks/pipelines.py --corpora CORPORA --data DATA [--rows open batch] [--space FILE]

The `sample` and `ray` rows read CORPORA/10m/ref.txt and hyp.txt. The second needs two idle cores.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import corpora
import numpy as np
import psutil
import timing

from gsd_engine import Accumulator, RayCluster, ReferenceSpace, estimate, gsd, read_corpus

BATCH = 256
RAY_DOCUMENTS = 3_000_000  # a job of minutes for one core
T = TypeVar("T")

_OPEN = """
import sys, time
from gsd_engine import ReferenceSpace
start = time.perf_counter()
space = ReferenceSpace.load(sys.argv[1])
opened = time.perf_counter()
space.score(["so the first batch"], ids=["utt00000000"])
print(opened - start, time.perf_counter() - opened)
"""


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


class Rows:
    def __init__(self, source: corpora.Corpora, space: Path | None, batches: int) -> None:
        self.source, self.batches = source, batches
        self.path = space or Path(source.scratch.name, "space")
        self.random = np.random.default_rng(0)

    @cached_property
    def million(self) -> list[list[str]]:
        return self.source.texts("1m")

    @cached_property
    def saved(self) -> Path:
        if not self.path.exists():
            ids = [f"utt{i:08}" for i in range(len(self.million[0]))]
            _, seconds = timed(lambda: ReferenceSpace(self.million[0], ids=ids).save(self.path))
            timing.report("build and save the space", seconds, "s")
        return self.path

    def open(self) -> None:
        runs = [timing.process(sys.executable, "-c", _OPEN, self.saved) for _ in range(3)]
        opening, first = min([*map(float, run.stdout.split())] for run in runs)
        size = f"{self.saved.stat().st_size / 1e6:,.0f} MB, in the page cache"
        timing.report("open a saved space in a new process", opening, "s", at_most=1, note=size)
        timing.report("then its first hypothesis, by id", first, "s")

    def batch(self) -> None:
        """Bulk is every hypothesis in one call; batches are random, as a shuffled loader's are."""
        space, heard = ReferenceSpace.load(self.saved), self.million[1]
        order = np.split(self.random.permutation(len(heard)), range(BATCH, len(heard), BATCH))
        batches = [([heard[i] for i in positions.tolist()], positions) for positions in order]

        def score(batches: list[tuple[list[str], Any]]) -> None:
            for batch, positions in batches:
                space.score(batch, positions=positions)

        def accumulate(batches: list[tuple[list[str], Any]]) -> None:
            accumulator = Accumulator(space)
            for batch, positions in batches:
                accumulator.update(batch, positions=positions)
            accumulator.compute()

        accumulate(batches[:100])  # any compiling, and the indexes that are built on first use
        bulk = timed(lambda: score([(heard, None)]))[1] / len(heard) * 1e6
        for name, work, some in (
            ("space.score", score, batches[:200]),
            ("Accumulator, with WER", accumulate, batches),
        ):
            batched = timed(partial(work, some))[1] / sum(len(p) for _, p in some) * 1e6
            note = f"{batched:.1f} against {bulk:.1f} microseconds a document"
            label = f"{name}: batches of {BATCH} against bulk"
            timing.report(label, batched / bulk, "x", at_most=2, note=note)

    def memory(self) -> None:
        """Every batch brings new words. The allocator moves the peak by a few per cent each way."""
        spoken, heard = self.source.texts("100k")
        accumulator, resident = Accumulator(ReferenceSpace(spoken).prepare()), []
        for step in range(self.batches):
            positions = self.random.choice(len(heard), BATCH, replace=False)
            batch = [heard[i] for i in positions.tolist()]
            accumulator.update(
                [f"{t} w{step}x{i}" for i, t in enumerate(batch)], positions=positions
            )
            resident.append(psutil.Process().memory_info().rss / 1e6)
        first, last = (part.max() for part in np.array_split(np.array(resident), 2))
        note = f"at most {first:,.0f} MB in the first half, {last:,.0f} MB in the second"
        label = f"growth in memory over {self.batches:,} batches"
        timing.report(label, (last / first - 1) * 100, "%", at_most=5, note=note)

    def ray(self) -> None:
        """From strings to the result, with starting and stopping Ray. The driver is the same."""
        if not (files := self._largest("ray")):
            return
        corpus, size = read_corpus(*files), self.source.most or RAY_DOCUMENTS
        spoken, heard = (side[:size] for side in (corpus.references, *corpus.systems.values()))

        def job(workers: int) -> Any:
            with RayCluster(backend="cpu", workers=workers, threads=1) as cluster:
                return gsd(spoken, heard, backend=cluster)

        gsd(spoken[:50_000], heard[:50_000], threads=1)  # any compiling
        (two, fast), (one, slow) = timed(lambda: job(2)), timed(lambda: job(1))
        assert "2 workers" in two.backend
        assert np.array_equal(one.before, two.before)
        assert np.array_equal(one.after, two.after)
        note = f"{fast:.0f} s against {slow:.0f} s; {len(spoken):,} documents"
        timing.report(
            "two one-core Ray workers against one", slow / fast, "x", at_least=1.7, note=note
        )

    def sample(self) -> None:
        if not (files := self._largest("sample")):
            return
        run = timing.process(*timing.GSD_ENGINE, "score", *files, "--sample", 10_000, "--json")
        result = json.loads(run.stdout)
        note = "GSD {gsd:.4f} [{gsd_low:.4f}, {gsd_high:.4f}]".format(**result["systems"][0])
        label = f"--sample 10000 of {result['documents']:,} documents"
        timing.report(label, run.seconds, "s", note=note)
        timing.report("its peak memory", run.peak_bytes / 1e9, "GB", at_most=12)

    def cost(self) -> None:
        """Time one system at two sizes, and project: text linearly, and search as a power."""
        sizes, search = [], []
        for name in ("4k", "100k", "1m"):  # the first is for any compiling
            spoken, heard = self.source.texts(name)
            start = time.process_time()
            space = ReferenceSpace(spoken, backend="cpu")
            tokens = space.align(heard).hypotheses
            text = time.process_time() - start
            space.score(tokens)
            sizes.append(len(spoken))
            search.append(time.process_time() - start - text)
        timing.report(f"text work, {sizes[-1]:,} documents", text, "s", note="of one core")
        for size, seconds in zip(sizes[1:], search[1:], strict=True):
            timing.report(f"both searches, {size:,} documents", seconds, "s", note="of one core")
        power = math.log(search[2] / search[1]) / math.log(sizes[2] / sizes[1])
        timing.report("exponent of the searches' growth", power)
        for size in (10**7, 10**8):
            times = size / sizes[-1]
            note = (
                f"{search[-1] * times**2 / 3600:,.1f} if quadratic; text {text * times / 3600:.2f}"
            )
            label = f"projected core-hours of search, {size:,}"
            timing.report(label, search[-1] * times**power / 3600, note=note)

    def coverage(self) -> None:
        """The share of 1,000 seeds whose 95% interval holds the full result: 0.95, within 0.02."""
        for name in filter(self.source.has, ("ami", "earnings21")):
            spoken, heard = self.source.texts(name)
            space = ReferenceSpace(spoken)
            truth = {"gsd": space.score(heard).gsd, "wer": space.align(heard).wer}
            for size in (100, 1000):
                hits = dict.fromkeys(truth, 0)
                for seed in range(1000):
                    found = estimate(space, heard, size, seed=seed)
                    for rate, value in truth.items():
                        hits[rate] += getattr(found, rate).low <= value <= getattr(found, rate).high
                for rate, count in hits.items():
                    label = f"{name}: coverage of {rate.upper()}, {size:,} of {len(spoken):,}"
                    timing.report(label, count / 1000, at_least=0.93)

    def _largest(self, row: str) -> list[Path]:
        if not self.source.corpora:
            print(f"{row}: left out, as it needs --corpora")
            return []
        return [self.source.corpora / "10m" / name for name in ("ref.txt", "hyp.txt")]


def main() -> None:
    names = ["open", "batch", "memory", "ray", "sample", "cost", "coverage"]
    parser = timing.parser(__doc__, names)
    corpora.add_options(parser)
    parser.add_argument("--space", type=Path, help="keep the saved 1M space here, and reuse it")
    parser.add_argument("--batches", type=int, default=10_000, help="for the memory row")
    options = parser.parse_args()
    timing.print_machine("ray")
    rows = Rows(corpora.Corpora.of(options), options.space, options.batches)
    for name in options.rows:
        getattr(rows, name)()


if __name__ == "__main__":
    main()
