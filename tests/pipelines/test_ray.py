"""A real Ray cluster of two nodes, on the loopback address."""

import json
import os
import pickle
import secrets
import signal
import socket
import tempfile
import time
from unittest.mock import patch

import numpy as np
import pytest
import ray
from pipelines.speech import same
from ray.cluster_utils import Cluster
from scipy import sparse

from gsd_engine import BackendError, Checkpoint, InputError, RayCluster, gsd, top_k
from gsd_engine.neighbours.cpu import CpuBackend
from gsd_engine.pipelines.cluster.connection import on_loopback
from gsd_engine.pipelines.cluster.workers import Place, plan


@pytest.fixture(scope="module")
def nodes():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        patch.dict(os.environ, RAY_TMPDIR=folder, RAY_AUTH_TOKEN=secrets.token_hex()),
        on_loopback(),
    ):
        cluster = Cluster(initialize_head=True, head_node_args={"include_dashboard": False})
        try:
            cluster.add_node()
            yield cluster
        finally:
            cluster.shutdown()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("workers")


def scripted(folder):
    """The CPU backend, but first it calls the script in `folder` with its node's id."""

    class Scripted(CpuBackend):
        def search(self, *arguments):
            if (script := folder / "script").exists():
                pickle.loads(script.read_bytes())(ray.get_runtime_context().get_node_id())
            return super().search(*arguments)

    return Scripted


@pytest.fixture(scope="module")
def workers(nodes, folder):
    with RayCluster(nodes.address, scripted(folder), batch=50) as cluster:
        yield cluster
    assert not ray.is_initialized()


@pytest.fixture
def script(folder):
    yield lambda function: (folder / "script").write_bytes(ray.cloudpickle.dumps(function))
    (folder / "script").unlink(missing_ok=True)


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 200
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


def test_both_nodes_search_and_the_answer_is_the_same(
    workers, texts, whole, script, wait_for, tmp_path
):
    def meet(node):
        (tmp_path / node).touch()
        wait_for(lambda: len(list(tmp_path.iterdir())) == 2)

    script(meet)
    result = gsd(*texts, backend=workers)
    assert same(result, whole)
    assert result.backend == "cpu on ray (2 workers)"


@pytest.mark.parametrize("capacity", [100_000, 9_000])
def test_an_index_too_large_for_a_worker_is_sharded(workers, texts, whole, monkeypatch, capacity):
    monkeypatch.setattr(workers, "capacity", capacity)
    monkeypatch.setattr(workers, "batch", 300)
    result = gsd(*texts, backend=workers)
    assert same(result, whole)
    assert "shards" in result.backend


def test_ties_across_shards_smaller_than_k_go_to_the_lower_id(workers, monkeypatch):
    monkeypatch.setattr(workers, "capacity", 500)
    template = sparse.hstack([np.ones((40, 1)), sparse.eye(40)])
    signed = np.random.default_rng(0).integers(-1, 2, (40, 5))
    for rows in (template, signed):
        there, here = (top_k(rows, rows, 12, exclude="self", backend=b) for b in (workers, "cpu"))
        assert np.array_equal(there.ids, here.ids)
        assert np.array_equal(there.scores, here.scores)


def test_a_checkpoint_wraps_a_cluster(workers, texts, whole, tmp_path):
    first, again = (gsd(*texts, backend=Checkpoint(tmp_path / "c", workers)) for _ in range(2))
    assert same(first, whole)
    assert same(again, whole)
    assert (first.backend, again.backend) == ("cpu on ray (2 workers)", "checkpoint")


def test_a_worker_s_error_is_reported(workers, texts, script):
    script(lambda node: 1 / 0)
    with pytest.raises(BackendError, match="a Ray worker failed: ZeroDivisionError"):
        gsd(*texts, backend=workers)


def test_a_killed_worker_is_restarted(workers, texts, whole, script, wait_for, tmp_path, nodes):
    victim, killed, back = nodes.head_node.node_id, tmp_path / "killed", tmp_path / "back"

    def die_once(node):
        if node != victim:
            wait_for(back.exists)
        elif killed.exists():
            back.touch()
        else:
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    script(die_once)
    assert same(gsd(*texts, backend=workers), whole)
    assert back.exists()


def test_a_full_cluster_is_an_error_in_the_end(workers, texts):
    with RayCluster(patience=0.2) as second, pytest.raises(BackendError, match="busy"):
        gsd(*texts, backend=second)
    assert ray.is_initialized()
    with pytest.raises(BackendError, match="closed"):
        gsd(*texts, backend=second)


def test_requests_that_the_cluster_cannot_meet(workers):
    for options, message in [
        ({"backend": "cuda"}, "has a GPU"),
        ({"threads": 2}, "has 2 CPUs"),
        ({"address": "local"}, "is connected to Ray at"),
    ]:
        with pytest.raises(BackendError, match=message), RayCluster(**options):
            pass
    with pytest.raises(InputError, match="Ray chooses"):
        RayCluster(backend="cuda:1")


def test_a_node_lost_in_mid_run(workers, texts, whole, script, wait_for, tmp_path, nodes):
    """It leaves the cluster with one node, so it comes after the tests that need two."""
    (doomed,), stuck = nodes.worker_nodes, tmp_path / "stuck"
    victim = doomed.node_id

    def hang(node):
        if node == victim:
            stuck.touch()
            time.sleep(200)
        wait_for(stuck.exists)

    def remove(stage, done, total):
        if stage == "searching" and nodes.worker_nodes:
            nodes.remove_node(doomed, allow_graceful=False)

    script(hang)
    assert same(gsd(*texts, backend=workers, progress=remove), whole)
    assert not nodes.worker_nodes


def test_the_command_line_joins_a_cluster(workers, nodes, cli, files, whole):
    workers.close()
    result = json.loads(cli("score", "--ray", nodes.address, *files, "--json").stdout)
    assert (result["systems"][0]["gsd"], result["backend"]) == (whole.gsd, "cpu on ray (1 worker)")
    assert not ray.is_initialized()


def test_each_gpu_gets_a_worker(nodes, texts, whole):
    """The node only claims its GPUs, so `auto` must find that it cannot use them."""
    with patch.dict(os.environ, CUDA_VISIBLE_DEVICES="98,99"):
        nodes.add_node(num_cpus=2, num_gpus=2)
    with RayCluster(nodes.address) as cluster:
        result = gsd(*texts, backend=cluster)
    assert same(result, whole)
    assert result.backend == "cpu on ray (2 workers)"


def test_a_wrong_address_is_refused_at_once(cli, files):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        for given, message in [
            (address, f"error: cannot connect to Ray at {address}"),
            (f"ray://{address}", "error: a Ray address is"),
            ("127.0.0.1", "error: a Ray address is"),
        ]:
            assert cli("score", *files, f"--ray={given}").stderr.startswith(message)


def test_workers_are_planned_for_each_gpu_or_node():
    nodes = [{"CPU": 8, "memory": 64}, {"CPU": 16, "GPU": 2, "memory": 128}, {"memory": 8}]
    assert plan(nodes, True, None) == [Place(8, 1, 64)] * 2
    assert plan(nodes, True, 3) == [Place(3, 1, 64)] * 2
    assert plan(nodes, False, None) == [Place(16, 0, 128), Place(8, 0, 64)]
    assert plan(nodes, False, 6) == [Place(6, 0, 64)] * 3
