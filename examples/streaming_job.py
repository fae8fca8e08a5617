"""Score a stream of hypotheses against a saved space, in several processes.

    gsd-engine index REF.txt -o references.gsd
    python examples/streaming_job.py references.gsd HYP.txt [HYP.txt ...]

Each file has lines of `id words...`, for any of the references, in any order.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice

import gsd_engine


def score_file(saved: str, path: str) -> "gsd_engine.Accumulator":
    space = gsd_engine.ReferenceSpace.load(saved, threads=1)  # mapped, so processes share it
    accumulator = gsd_engine.Accumulator(space)
    with open(path, encoding="utf-8") as file:
        lines = (line.split() for line in file if line.strip())
        while batch := list(islice(lines, 256)):
            hypotheses = [" ".join(fields[1:]) for fields in batch]
            accumulator.update(hypotheses, ids=[fields[0] for fields in batch])
    return accumulator  # only its counts travel back


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        first, *others = pool.map(partial(score_file, sys.argv[1]), sys.argv[2:])
    print(first.merge(*others).compute())
