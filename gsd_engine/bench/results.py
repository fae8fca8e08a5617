"""What a benchmark found."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from .contenders import PEERS


@dataclass(frozen=True)
class Result:
    """One backend's figures. Times are for every query, extrapolated where `sampled`."""

    name: str
    kind: str
    status: str = "ok"  # or "missing", "unavailable", "failed" or "timed out", with a reason
    reason: str | None = None
    setting: dict[str, Any] = field(default_factory=dict)
    build_seconds: float = math.nan
    search_seconds: float = math.nan
    cold_seconds: float = math.nan
    queries_per_second: float = math.nan
    queries_timed: int = 0
    sampled: bool = False
    peak_host_bytes: int | None = None
    peak_device_bytes: int | None = None
    device: str | None = None
    recall: float = math.nan
    gsd_error: float = math.nan
    documents_checked: int = 0

    @property
    def warm_seconds(self) -> float:
        return self.build_seconds + self.search_seconds

    @property
    def ran_as(self) -> str:
        """What a backend of ours says that it ran: `cuda` has two paths, and `auto` chooses."""
        return self.setting.get("ran", self.name)


@dataclass(frozen=True)
class Comparison:
    workload: dict[str, Any]
    k: int
    queries: str
    threads: int
    gsd: float  # exact, on the documents checked
    documents_checked: int
    results: list[Result]
    hardware: dict[str, Any]
    versions: dict[str, str]

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    @property
    def finished(self) -> list[Result]:
        """The backends that ran, fastest first."""
        ran = (result for result in self.results if result.status == "ok")
        return sorted(ran, key=lambda result: result.warm_seconds)

    @property
    def fastest_peer(self) -> Result | None:
        """The fastest other library that searches exhaustively."""
        return next((r for r in self.finished if r.name in PEERS and r.kind != "approximate"), None)

    def speed_up(self, result: Result) -> float:
        """How many times faster than the fastest peer, index building included."""
        peer = self.fastest_peer
        return peer.warm_seconds / result.warm_seconds if peer else math.nan

    def to_dict(self) -> dict[str, Any]:
        backends = [
            asdict(r) | {"warm_seconds": r.warm_seconds, "speed_up": self.speed_up(r)}
            for r in self.results
        ]
        facts = {name: value for name, value in vars(self).items() if name != "results"}
        peer = self.fastest_peer
        return facts | {"fastest_peer": peer and peer.name, "backends": backends}
