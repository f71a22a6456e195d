"""The choice between an op's tensor form, which defines its result, and its compiled CPU kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np
import torch
from numba.core import event
from torch import Tensor

_tensor_forms = ContextVar("tensor_forms", default=False)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use and cache on disk. Kernels release the GIL, so threads share the cores."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        compiled.enable_caching()
    return compiled


class _CompileNotice(event.Listener):
    def __init__(self, tell: Callable[[], None]) -> None:
        self._untold = [tell]

    def on_start(self, _: event.Event) -> None:
        if self._untold:
            self._untold.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


def when_compiling(tell: Callable[[], None]) -> None:
    """Call `tell` the first time that a kernel is not in the cache."""
    event.register("numba:compile", _CompileNotice(tell))


def use_kernel(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu" and not _tensor_forms.get()


def chunk_size(tensor: Tensor, cpu: int, gpu: int) -> int:
    """How much to do at once. A CPU is fastest while a chunk fits its cache, and a GPU with few launches."""
    return cpu if use_kernel(tensor) else gpu


@contextmanager
def tensor_forms(enabled: bool = True) -> Iterator[None]:
    """Within this block, and in this thread, the CPU runs the same tensor code as a GPU."""
    token = _tensor_forms.set(enabled)
    try:
        yield
    finally:
        _tensor_forms.reset(token)


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Send a host array to the device without waiting for the work that is queued there."""
    return torch.from_numpy(array).to(device, non_blocking=True)


def check_tensor(tensor: Tensor, dtype: object, layout: str) -> None:
    """Refuse what a kernel would misread. `layout` is like "B, 3, H, W": its numbers must match."""
    sides = layout.split(", ")
    if not isinstance(tensor, Tensor):
        raise TypeError(f"expected a {dtype} tensor of shape ({layout}), got {type(tensor).__name__}")
    fits = tensor.ndim == len(sides) and all(
        not side.isdigit() or int(side) == size for side, size in zip(sides, tensor.shape, strict=True)
    )
    if tensor.dtype != dtype or not fits:
        found = f"{tensor.dtype} of shape {tuple(tensor.shape)}"
        raise ValueError(f"expected a {dtype} tensor of shape ({layout}), got {found}")
