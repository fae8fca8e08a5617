"""Which kernels a device runs. Each kind must first get a small problem exactly right there."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from .device import Budget
from .plain import Kernels, Plain, double_product
from .rows import DeviceRows, Spread


class Selection(NamedTuple):
    name: str
    kernels: Kernels


@cache
def select(device: torch.device) -> Selection:
    name, remarks = "torch-cpu", []
    if device.type == "cuda":
        try:
            return Selection("cuda (Triton)", _proven(_fused(device), device))
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # Triton's failures share no class: no compiler, no headers...
            reason = str(error).strip().partition("\n")[0][:100] or type(error).__name__
            name, remarks = "cuda", ["plain PyTorch", f"Triton cannot run: {reason}"]
    try:
        kernels = _proven(Plain(), device)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError:
        kernels, remarks = Plain(double_product), [*remarks, "no int8 product"]
    return Selection(f"{name} ({'; '.join(remarks)})" if remarks else name, kernels)


def _fused(device: torch.device) -> Kernels:
    capability = torch.cuda.get_device_capability(device)
    if capability < (8, 0):
        raise RuntimeError("it needs compute capability 8.0")
    from .fused import Fused

    return Fused.suited_to(capability)


def _proven(kernels: Kernels, device: torch.device) -> Kernels:
    """Compare both steps with NumPy, on values that span the whole range of their types."""
    random = np.random.default_rng(0)
    codes = random.integers(-127, 128, (2, 256, 512), np.int8)
    bounds = codes[0].astype(float) @ codes[1].T.astype(float)
    limits = np.stack([np.sort(bounds, 1)[:, -9], np.sort(bounds, 0)[-9]]).astype(np.int32)
    queries, documents = torch.tensor(codes, device=device)
    rows, columns = torch.tensor(limits, device=device)
    right = True
    for optional, least in ((None, limits[0][:, None]), (columns, np.minimum.outer(*limits))):
        found = [
            p.tolist() for p in kernels.candidates(queries, documents, rows, optional, 1 << 16)
        ]
        right &= found == [np.flatnonzero(bounds >= least).tolist()]

    weights = random.integers(-(2**28), 2**28, (9, 21), np.int32)
    full = DeviceRows.of_matrix(torch.tensor(weights, device=device))
    sparse = DeviceRows(full.offsets, full.columns().int(), full.weights, full.width)
    pairs, spread = torch.arange(81, device=device), Spread.of(sparse, False, 1 << 16)
    assert spread
    scores = kernels.scores(spread, sparse, pairs // 9, pairs % 9, Budget(1 << 20))
    if not right or scores.tolist() != (weights.astype(np.int64) @ weights.T).ravel().tolist():
        raise RuntimeError("it gave a wrong answer to a test")
    return kernels
