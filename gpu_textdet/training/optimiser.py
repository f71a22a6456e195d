"""The optimiser and schedule that all networks are fitted with."""

import torch
from torch import Tensor, nn


class Optimiser:
    """Muon (Jordan et al., 2024) for the hidden layers, and Adam for the rest, with a linear cool-down.

    PyTorch's own Muon takes no convolutions and works in bfloat16, which is many times slower than
    float32 on a CPU without instructions for it.
    """

    def __init__(self, module: nn.Module, steps: int, rate: float = 0.02, decay: float = 0.02) -> None:
        self._hidden = [parameter for parameter in module.parameters() if parameter.ndim > 1][:-1]
        others = [p for p in module.parameters() if all(p is not hidden for hidden in self._hidden)]
        self._adam = torch.optim.Adam(others, betas=(0.9, 0.99))
        self._momenta = [torch.zeros_like(parameter) for parameter in self._hidden]
        self._module, self._steps, self._rate, self._decay, self.done = module, steps, rate, decay, 0

    def step(self, loss: Tensor) -> None:
        self._module.zero_grad()
        loss.backward()
        self.done += 1
        rate = self._rate * min(self.done / 30, 1, 1.4 * (1.01 - self.done / self._steps))
        self._adam.param_groups[0]["lr"] = rate / 5
        self._adam.step()
        with torch.no_grad():
            for parameter, momentum in zip(self._hidden, self._momenta, strict=True):
                assert parameter.grad is not None
                direction = parameter.grad.lerp(momentum.lerp_(parameter.grad, 0.1), 0.9)
                update = _orthogonalised(direction.flatten(1)).reshape(parameter.shape)
                parameter.mul_(1 - rate * self._decay).sub_(update, alpha=rate)

    def state(self) -> dict[str, Tensor]:
        """Everything that the next step depends on, the module's weights included."""
        state = {f"module.{name}": tensor for name, tensor in self._module.state_dict().items()}
        state |= {f"momentum.{index}": momentum for index, momentum in enumerate(self._momenta)}
        for index, moments in self._adam.state_dict()["state"].items():
            state |= {f"adam.{index}.{name}": tensor for name, tensor in moments.items()}
        return state | {"done": torch.tensor(self.done)}

    def restore(self, state: dict[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}

        self._module.load_state_dict(under("module."))
        for index, momentum in enumerate(self._momenta):
            momentum.copy_(state[f"momentum.{index}"])
        adam = self._adam.state_dict()
        adam["state"] = {index: under(f"adam.{index}.") for index in adam["param_groups"][0]["params"]}
        self._adam.load_state_dict(adam)
        self.done = int(state["done"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with all singular values brought near 1, by Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
