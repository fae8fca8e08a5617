"""Fuzz the extension and the markup parser under AddressSanitizer and UndefinedBehaviorSanitizer.

    cd tests && python -m alignment.fuzz [--rounds 20000] [--seed 0]

It needs GCC. The extension is compiled afresh with a tiny memory budget, so that short pairs are
traced in parts as long ones are, and its answers must equal those of the installed extension.
"""

import argparse
import contextlib
import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from alignment.yardsticks import full_table, random_markup, random_pair

SOURCE = Path(__file__).resolve().parents[2] / "csrc/module.cpp"
FLAGS = (
    "-std=c++17 -shared -fPIC -fvisibility=hidden -fsanitize=address,undefined "
    "-fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -DGSD_BUDGET=256"
)
SCRAPS = [
    *"{{}}//()@;\\*--   ",
    "a",
    "b",
    "É",
    "汤",
    "\0",
    "\xa0",
    "\n",
    "{ a / b }",
    "(a-)",
    "[x]",
]


def build_and_run(arguments):
    def output(*command):
        return subprocess.check_output(command, text=True).split()

    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "_native.so")
        includes = output(sys.executable, "-m", "pybind11", "--includes")
        subprocess.run(["g++", *FLAGS.split(), *includes, SOURCE, "-o", library], check=True)
        preload = [output("g++", f"-print-file-name=lib{n}.so")[0] for n in ("asan", "stdc++")]
        settings = {
            "LD_PRELOAD": " ".join(preload),
            "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=2",
        }
        command = [sys.executable, "-m", __spec__.name, *arguments, "--library", library]
        return subprocess.run(command, env=os.environ | settings).returncode


def ignore(done):
    pass


def fuzz_pair(native, random):
    a, b = random_pair(random, random.choice([4, 40, 130, 700], p=[0.4, 0.4, 0.15, 0.05]))
    scale = np.int32(random.choice([1, -1, 1 << 20]))
    sides = a * scale, np.array([0, len(a)]), b * scale, np.array([0, len(b)])
    for sclite in (True, False):
        tags = native.align(*sides, sclite, 1, ignore)[0]
        assert tags.tolist() == full_table(a, b, sclite), (a, b, sclite)
    assert native.distances(*sides, 1, ignore).tolist() == [np.count_nonzero(tags)]


def fuzz_boundary(native, random):
    """Nearly valid arguments must give a consistent result or a ValueError."""

    def spoilt(values, kind):
        values = np.array(values, kind)
        if len(values) and random.random() < 0.08:
            limits = np.iinfo(kind)
            values[random.integers(len(values))] = random.choice([-1, 9, limits.min, limits.max])
        return values[:-1] if random.random() < 0.02 else values

    def side(pairs):
        offsets = np.cumsum([0, *random.integers(6, size=pairs)])
        kinds = random.integers(random.choice([1, 5, 8]), size=offsets[-1])
        ids = random.integers(4, size=offsets[-1])
        return spoilt(ids, np.int32), spoilt(offsets, np.int64), spoilt(kinds, np.int32)

    pairs, threads, sclite = random.integers(3), int(random.integers(-1, 4)), random.random() < 0.5
    a, b = side(pairs), side(pairs)
    spellings = random.choice(
        ["", "-", "--", "a", "a-", "-a", "ba"], random.integers(3, 6)
    ).tolist()
    with contextlib.suppress(ValueError):
        tags, offsets, counts = native.align(*a[:2], *b[:2], sclite, threads, ignore)
        assert len(tags) == offsets[-1] == counts.sum()
    with contextlib.suppress(ValueError):
        assert native.distances(*a[:2], *b[:2], threads, ignore).min(initial=0) >= 0
    with contextlib.suppress(ValueError):
        (tags, _, _), left, right = native.align_graphs(*a, *b, spellings, sclite, threads, ignore)
        assert left.sum() == np.isin(tags, [0, 1, 2, 4]).sum()
        assert right.sum() == np.isin(tags, [0, 1, 3, 5]).sum()


def fuzz_markup(native, random):
    """Any text gives an InputError, or the same sound alignment with either extension."""
    from gsd_engine import InputError, align
    from gsd_engine.alignment import Sclite, paths

    def text():
        if random.random() < 0.6:
            return random_markup(random, 20)
        scraps = "".join(SCRAPS[i] for i in random.integers(len(SCRAPS), size=random.integers(14)))
        return scraps + " }" * scraps.count("{") * (random.random() < 0.9)

    texts = [[text() for _ in range(3)] for _ in range(2)]
    settings = {
        "normaliser": str(random.choice(["sclite", "default", "none"])),
        "sclite": Sclite(
            str(random.choice(["-F -D", "-F -D", "", "-F -D -c NOASCII", "-D -c DH"]))
        ),
    }
    results, installed = [], paths._native
    for paths._native in (native, installed):
        try:
            result = align(*texts, **settings)
        except InputError as error:
            if "no closing }" not in str(error):
                raise
        else:
            results.append([result.pairs(i) for i in range(3)])
            assert len(result.references.ids) == result.reference_words, texts
            assert result.references.ids.min(initial=0) >= 0, texts
            assert result.hypotheses.ids.min(initial=0) >= 0, texts
    assert results[:1] == results[1:], texts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--library", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.library:
        sys.exit(build_and_run(sys.argv[1:]))
    spec = importlib.util.spec_from_file_location("sanitised._native", options.library)
    native = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(native)
    random = np.random.default_rng(options.seed)
    for _ in range(options.rounds):
        for fuzz in (fuzz_pair, *[fuzz_boundary] * 5, fuzz_markup):
            fuzz(native, random)
    print(f"{options.rounds:,} rounds found nothing")


if __name__ == "__main__":
    main()
