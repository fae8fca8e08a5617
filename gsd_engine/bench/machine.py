"""The hardware and the versions that a measurement was made with, and this process's memory."""

import os
import platform
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any


def hardware() -> dict[str, Any]:
    flags = (_field("/proc/cpuinfo", "flags") or "").split()
    return {
        "processor": _field("/proc/cpuinfo", "model name")
        or platform.processor()
        or platform.machine(),
        "cores": os.cpu_count(),
        "vector_instructions": [f for f in ("avx2", "avx512bw", "avx512_vnni") if f in flags],
        "memory_bytes": _kilobytes("/proc/meminfo", "MemTotal"),
        "system": f"{platform.system()} {platform.machine()}",
    }


def versions(packages: Iterable[str]) -> dict[str, str]:
    """The version of Python and of each package that is installed."""
    found = {"python": platform.python_version()}
    for package in packages:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def peak_host_bytes() -> int | None:
    """This process's largest resident size. On Linux, `getrusage` would count its parent's."""
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return _kilobytes("/proc/self/status", "VmHWM")


def device_use() -> tuple[str | None, int | None]:
    """The CUDA device that PyTorch has used in this process, and the most it held there."""
    torch = sys.modules.get("torch")
    if not torch or not torch.cuda.is_initialized():
        return None, None
    device = max(range(torch.cuda.device_count()), key=torch.cuda.max_memory_allocated)
    return torch.cuda.get_device_name(device), torch.cuda.max_memory_allocated(device)


def _kilobytes(path: str, name: str) -> int | None:
    value = _field(path, name)
    return int(value.split()[0]) * 1024 if value else None


def _field(path: str, name: str) -> str | None:
    with suppress(OSError):
        for line in Path(path).read_text().splitlines():
            key, _, value = line.partition(":")
            if key.strip() == name:
                return value.strip()
    return None
