"""k-means clustering."""

import torch
from torch import Tensor


def kmeans(rows: Tensor, count: int, rounds: int = 6) -> Tensor:
    """The indices of the rows nearest to at most `count` cluster centres. It starts from evenly spaced rows."""
    if len(rows) <= count:
        return torch.arange(len(rows), device=rows.device)
    centres = rows[torch.arange(count, device=rows.device) * len(rows) // count]
    for _ in range(rounds):
        owner = _nearest(rows, centres)
        centres = centres.scatter_reduce(0, owner[:, None].expand_as(rows), rows, "mean", include_self=False)
    return _nearest(centres, rows).unique()


def _nearest(queries: Tensor, vectors: Tensor) -> Tensor:
    lengths = vectors.square().sum(1)
    return torch.cat([torch.addmm(lengths, part, vectors.T, alpha=-2).argmin(1) for part in queries.split(512)])
