"""The optimiser and schedule that all networks are fitted with."""

import torch
from torch import Tensor, nn


class Optimiser:
    """Muon (Jordan et al., 2024) for the hidden layers, and Adam for the rest, with a linear cool-down.

    Muon needs about half of Adam's samples here. PyTorch's own takes no convolutions and works in
    bfloat16, which is many times slower than float32 on most CPUs.
    """

    def __init__(self, module: nn.Module, steps: int, rate: float = 0.02, decay: float = 0.02) -> None:
        self._hidden = [parameter for parameter in module.parameters() if parameter.ndim > 1][:-1]
        others = [p for p in module.parameters() if all(p is not hidden for hidden in self._hidden)]
        self._adam = torch.optim.Adam(others, betas=(0.9, 0.99))
        self._momenta = [torch.zeros_like(parameter) for parameter in self._hidden]
        self._module, self._steps, self._rate, self._decay, self._done = module, steps, rate, decay, 0

    def step(self, loss: Tensor) -> None:
        self._module.zero_grad()
        loss.backward()
        self._done += 1
        rate = self._rate * min(self._done / 30, 1, 1.4 * (1.01 - self._done / self._steps))
        self._adam.param_groups[0]["lr"] = rate / 5
        self._adam.step()
        with torch.no_grad():
            for parameter, momentum in zip(self._hidden, self._momenta, strict=True):
                assert parameter.grad is not None
                direction = parameter.grad.lerp(momentum.lerp_(parameter.grad, 0.1), 0.9)
                update = _orthogonalised(direction.flatten(1)).reshape(parameter.shape)
                parameter.mul_(1 - rate * self._decay).sub_(update, alpha=rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with all singular values brought near 1, by Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
