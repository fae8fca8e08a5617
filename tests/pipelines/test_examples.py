"""The programs in examples/ and the command line's options, as a user runs them."""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from gsd_engine import estimate

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run():
    def run(*arguments):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            ray = {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex()}
            done = subprocess.run(
                [sys.executable, *arguments], capture_output=True, text=True, env=os.environ | ray
            )
            assert done.returncode == 0, done.stderr
            assert not list(Path(folder).glob("ray/*/logs/dashboard.*"))  # it reports usage
        return done.stdout

    return run


def test_the_training_loop_improves(run, files, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    printed = run(EXAMPLES / "training_loop.py", files[0])
    first, second, third = map(float, re.findall(r"GSD ([\d.]+)", printed))
    assert 1 >= first > second > third >= 0


def test_the_streaming_job(run, cli, files, whole, tmp_path):
    assert cli("index", files[0], "-o", tmp_path / "space").exit_code == 0
    lines = files[1].read_text().splitlines(keepends=True)
    (tmp_path / "a").write_text("".join(lines[:400]))
    (tmp_path / "b").write_text("".join(lines[:300:-1]))
    printed = run(EXAMPLES / "streaming_job.py", *(tmp_path / n for n in ("space", "a", "b")))
    assert re.fullmatch(rf"Totals\(gsd={whole.gsd:.4f}, wer=.*, documents=600\)\n", printed)


def test_the_cluster_job_starts_a_local_ray(run, files, whole, tmp_path):
    printed = run(EXAMPLES / "cluster.py", *files, tmp_path / "checkpoint")
    assert re.fullmatch(
        rf"hyp Distortion\(gsd={whole.gsd:.4f}, .* on ray \(1 worker\)'\)\n", printed
    )


def test_a_bare_ray_option_starts_a_local_ray(run, files, whole):
    result = json.loads(run("-m", "gsd_engine", "score", "--ray", *files, "--json"))
    assert (result["systems"][0]["gsd"], result["backend"]) == (whole.gsd, "cpu on ray (1 worker)")


@pytest.mark.parametrize(
    ("words", "address"),
    [
        (["--ray"], "local"),
        (["--ray", "--json"], "local"),
        (["--ray", "auto"], "auto"),
        (["--ray", "127.0.0.1:6379"], "127.0.0.1:6379"),
        (["--ray=[::1]:6379"], "[::1]:6379"),
    ],
)
def test_the_ray_address_is_optional(cli, files, monkeypatch, words, address):
    def refuse(given, *_, **__):
        raise OSError(f"asked for {given}")

    monkeypatch.setattr("gsd_engine.pipelines.cluster.RayCluster", refuse)
    assert cli("score", *files, *words).stderr == f"error: asked for {address}\n"


def test_the_checkpoint_option(cli, files, whole, tmp_path):
    for backend in ("cpu", "checkpoint"):
        result = json.loads(cli("score", *files, "--checkpoint", tmp_path / "c", "--json").stdout)
        assert (result["systems"][0]["gsd"], result["backend"]) == (whole.gsd, backend)
    contents = files[1].read_bytes()
    refused = cli("score", *files, "--checkpoint", files[1])
    assert (refused.exit_code, files[1].read_bytes()) == (1, contents)
    assert "hyp.txt" in refused.stderr


def test_the_sample_option_is_estimate(cli, files, texts):
    options = "--sample", 90, "--seed", 5, "--confidence", 0.9
    (system,) = json.loads(cli("score", *files, *options, "--json").stdout)["systems"]
    found = estimate(*texts, 90, seed=5, confidence=0.9)
    assert system.items() >= (found.gsd.describe("gsd") | found.wer.describe("wer")).items()
    assert "a random 90 of 600" in cli("score", *files, *options).stdout
