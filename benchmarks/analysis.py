"""Time `conditions` and `score --report` as whole processes, and what intervals add to a score.

python benchmarks/analysis.py DATA [--large FOLDER]

DATA holds ami/, earnings21/ and lexical/. FOLDER holds a large ref.txt and hyp.txt.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from timing import GSD_ENGINE, best_of, parser, print_machine, process, report

from gsd_engine.analysis import Bootstrap

SPECIFIED = {"correct": 0.4026, "frequent": 0.4205, "infrequent": 0.4363, "all": 0.4679}


def conditions(data: Path, page: Path) -> None:
    command = [*GSD_ENGINE, "conditions", data / "ami/turns_min5.tsv.gz", "--json"]
    thesaurus = ["--thesaurus", data / "lexical/roget1911-pg22.txt"]
    runs = {"Table 1": [], "both tables": thesaurus, "and report": [*thesaurus, "--report", page]}
    for name, options in runs.items():
        run = process(*command, *options, repeats=2)
        report(f"conditions on AMI, {name}", run.seconds, "s", at_most=10)
    found = json.loads(run.stdout)["systems"][0]["conditions"]
    gap = max(abs(found[name]["gsd"] - gsd) for name, gsd in SPECIFIED.items())
    report("largest gap from the reference implementation", gap, at_most=0.0002)


def comparison(data: Path, page: Path) -> None:
    for name in ("sentences", "turns"):
        command = [*GSD_ENGINE, "score", data / f"earnings21/{name}.tsv.gz"]
        report(f"seven systems, Earnings-21 {name}", process(*command, repeats=2).seconds, "s")
        run = process(*command, "--report", page, repeats=2)
        report("  with the report", run.seconds, "s", at_most=15, note=size(page))


def intervals(documents: int = 1_000_000) -> None:
    lost, had = np.random.default_rng(0).integers(11, size=documents), np.full(documents, 10)
    seconds = best_of(lambda: Bootstrap().distortions([lost], had).estimates())
    report(f"an interval over {documents:,} documents", seconds, "s")


def large(folder: Path, page: Path) -> None:
    for name, options in {"score": [], "  with the report": ["--report", page]}.items():
        run = process(*GSD_ENGINE, "score", folder / "ref.txt", folder / "hyp.txt", *options)
        memory = f"{run.peak_bytes / 1e9:.1f} GB"
        report(name, run.seconds, "s", note=f"{memory}, {size(page) if options else folder}")


def size(page: Path) -> str:
    return f"page of {page.stat().st_size / 1000:.0f} kB"


def main() -> None:
    options = parser(__doc__, ["conditions", "comparison", "intervals"])
    options.add_argument("data", type=Path)
    options.add_argument("--large", type=Path, metavar="FOLDER")
    args = options.parse_args()
    print_machine("scipy", "matplotlib")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        if "conditions" in args.rows:
            conditions(args.data, page)
        if "comparison" in args.rows:
            comparison(args.data, page)
        if "intervals" in args.rows:
            intervals()
        if args.large:
            large(args.large, page)


if __name__ == "__main__":
    main()
