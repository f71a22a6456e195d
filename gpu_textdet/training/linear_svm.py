"""Fitting a linear SVM by stochastic descent on the squared hinge loss."""

import torch
from torch import Tensor

from gpu_textdet.training.run import Run

_BATCH = 256


def fit_linear_svm(run: Run, rows: Tensor, positive: Tensor, epochs: int, penalty: float) -> tuple[Tensor, Tensor]:
    """The weights and bias for (N, F) rows of any dtype. `penalty` is on weights of the standardised rows."""
    sample = rows[:: len(rows) // 4000 + 1].float()
    mean, spread = sample.mean(0), sample.std(0, correction=0)
    spread = spread + 0.5 * spread.mean() + 1e-9  # rare features stay small
    weight, bias = torch.zeros_like(mean), torch.zeros((), device=rows.device)
    optimiser, sign = torch.optim.Adam([weight, bias]), positive * 2.0 - 1
    order = torch.cat([torch.randperm(len(rows)) for _ in range(epochs)]).to(rows.device).split(_BATCH)
    for step in run.track(len(order), "Fitting an SVM"):
        batch = rows[order[step]].float().sub_(mean)
        pull = -2 * sign[order[step]] * (1 - sign[order[step]] * (batch @ (weight / spread) + bias)).clamp(min=0)
        weight.grad, bias.grad = pull @ batch / spread / len(batch) + penalty * weight, pull.mean()
        optimiser.param_groups[0]["lr"] = (1 - step / len(order)) * min(0.02, 3 / len(weight))
        optimiser.step()
        bias.sub_(bias.grad, alpha=0.05 * (1 - step / len(order)))
    return weight / spread, bias - (mean * weight / spread).sum()
