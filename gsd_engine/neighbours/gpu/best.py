"""Each query's best documents so far."""

import torch
from torch import Tensor

from .rows import arange


class Best:
    """Every query must be offered its documents in ascending order: that settles ties."""

    def __init__(self, floor: Tensor, k: int) -> None:
        self.ids = floor.new_full((len(floor), k), -1, dtype=torch.int32)
        self.scores = floor.new_zeros(len(floor), k)
        self.need = floor.clamp(min=1)  # the least score that could still enter each list

    def offer(self, queries: Tensor, ids: Tensor, scores: Tensor, most: int) -> None:
        """Keep the pairs that belong in a list, reordering about `most` entries at a time."""
        won = (scores >= self.need[queries]).nonzero().squeeze(1)
        if not len(won):
            return
        touched, owners = queries[won].unique(return_inverse=True)
        k = self.ids.shape[1]
        if len(touched) * k > most and len(touched) > 1:
            for half in (won[owners < len(touched) // 2], won[owners >= len(touched) // 2]):
                self.offer(queries[half], ids[half], scores[half], most)
            return
        lists = arange(len(touched), won)
        ids = torch.cat([self.ids[touched].view(-1), ids[won].int()])
        scores = torch.cat([self.scores[touched].view(-1), scores[won]])
        owners = torch.cat([lists[:, None].expand(-1, k).reshape(-1), owners])
        by_score = scores.argsort(descending=True, stable=True)
        owners, by_owner = owners[by_score].sort(stable=True)
        picks = by_score[by_owner[torch.searchsorted(owners, lists)[:, None] + arange(k, won)]]
        self.ids[touched], self.scores[touched] = ids[picks], scores[picks]
        self.need[touched] = torch.maximum(self.need[touched], scores[picks[:, -1]] + 1)
