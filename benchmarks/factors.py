"""Time `gsd-engine factors` as a whole process, and the mixed model with thousands of speakers.

    python benchmarks/factors.py DATA

DATA holds ami/ and audio_librispeech/. factors_glmmtmb.py times single fits beside glmmTMB.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import GSD_ENGINE, best_of, parser, print_machine, process, report

from gsd_engine.factors.model import MixedModel, serial_blas

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "factors"))
from simulated import simulate


def analysis(name, *arguments, at_most=None):
    """Everything: features, tests, elimination, comparison, curves, GSD, the page and the table."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = "--report", Path(folder, "page.html"), "--per-word", Path(folder, "words.parquet")
        run = process(
            *GSD_ENGINE, "factors", *arguments, "--lexicon", "cmudict", "--json", *outputs
        )
    (system,) = json.loads(run.stdout)["systems"]
    eliminated = len(system["model"]["eliminated"])  # absent if the fit failed
    note = f"{system['words']:,} words, {eliminated} eliminated, {run.peak_bytes / 1e9:.1f} GB"
    return report(name, run.seconds, "s", at_most=at_most, note=note)


def ami(data):
    folder = data / "ami"
    return analysis(
        "AMI, the whole analysis",
        folder / "turns_all.tsv.gz",
        *("--word-times", folder / "ref_words.tsv.gz"),
        *("--speaker-table", folder / "speakers.tsv.gz"),
        at_most=120,
    )


def librispeech(data):
    folder = data / "audio_librispeech"
    return analysis(
        "LibriSpeech, the whole analysis with audio",
        *(folder / "utterances.tsv.gz", "--system", "rnnt"),
        *("--word-times", folder / "native/reference_words.ctm"),
        *("--speaker-table", folder / "native/SPEAKERS.TXT"),
        *("--audio", folder / "audio"),
    )


def speakers(data):
    words = simulate(200_000, 3_000, 15_000, numeric=4, binary=11)

    @serial_blas()
    def fit():
        model = MixedModel(*words)
        model.estimates(model.fit())

    seconds = best_of(fit, repeats=1, warm_up=False)
    return report("one fit: 200,000 words, 3,000 speakers", seconds, "s")


def main():
    rows = {row.__name__: row for row in (librispeech, ami, speakers)}
    command = parser(__doc__, rows)
    command.add_argument("data", type=Path)
    arguments = command.parse_args()
    print_machine("scipy", "praat-parselmouth")
    met = [rows[name](arguments.data) for name in arguments.rows]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
