"""The accumulator as a torchmetrics `Metric`."""

from typing import TYPE_CHECKING, Any

import torch

from ..distortion import ReferenceSpace
from ..errors import require
from .accumulator import Accumulator, measure, no_records

if TYPE_CHECKING:
    from torchmetrics import Metric
else:
    Metric = require("torchmetrics", "torchmetrics").Metric


class GsdMetric(Metric):
    """`compute` gives "gsd", "wer" and, with several k, "gsd@K". Keywords are `Metric`'s.

    The state is each hypothesis's counts with its position, not sums, so that a document which a
    distributed sampler gives to two ranks counts once. Every rank needs the same space.
    """

    is_differentiable = False
    higher_is_better = False
    full_state_update = False
    plot_lower_bound = 0.0

    records: list[torch.Tensor]

    def __init__(self, space: ReferenceSpace, **options: Any) -> None:
        super().__init__(**options)
        self.space = space
        self.add_state("records", [], dist_reduce_fx="cat")
        self.reset()

    def reset(self) -> None:
        """A rank that gets no batch must still send a tensor of the others' type and width."""
        super().reset()
        self.records.append(torch.from_numpy(no_records(self.space)).to(self.device))

    def update(self, hypotheses: Any, *, positions: Any = None, ids: Any = None) -> None:
        records = measure(self.space, hypotheses, positions, ids)
        self.records.append(torch.from_numpy(records).to(self.device))

    def compute(self) -> dict[str, torch.Tensor]:
        accumulator = Accumulator(self.space)
        gathered = torch.cat(self.records) if isinstance(self.records, list) else self.records
        accumulator.add(gathered.to("cpu", torch.int32).numpy())
        totals = accumulator.compute()
        rates = {"gsd": totals.gsd, "wer": totals.wer}
        if len(totals.by_k) > 1:
            rates |= {f"gsd@{k}": value for k, value in totals.by_k.items()}
        return {name: torch.tensor(value, dtype=torch.float64) for name, value in rates.items()}
