import os

import pytest
import torch

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"

PATHS = [
    "cpu-plain",
    pytest.param("cuda-plain", marks=NO_GPU),
    pytest.param("cuda-chosen", marks=NO_GPU),
]


@pytest.fixture(params=["cpu-triton"] if INTERPRETED else PATHS)
def device(request, monkeypatch):
    """Each device with each kind of kernels that runs on it."""
    from gsd_engine.neighbours.gpu import backend, tensors
    from gsd_engine.neighbours.gpu.plain import Plain
    from gsd_engine.neighbours.gpu.selection import Selection

    device, kind = request.param.split("-")
    if kind == "triton":
        from gsd_engine.neighbours.gpu import fused

        monkeypatch.setattr(fused, "_WORDS", 4096)  # the interpreter pays by the program
        monkeypatch.setattr(fused, "_SHORT_ROWS", (4096, 16))
        monkeypatch.setattr(fused, "_LONG_ROWS", (1024, 64))
        chosen = Selection("interpreted", fused.Fused.suited_to((9, 0)))
    else:
        chosen = Selection("plain", Plain())
    if request.param not in ("cpu-plain", "cuda-chosen"):
        for module in (backend, tensors):
            monkeypatch.setattr(module, "select", lambda device: chosen)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on a busy machine, OpenMP's waiting costs far more than the work
    yield device
    torch.set_num_threads(threads)
