"""Choosing a device, and making it compute as the others do."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from gpu_textdet.errors import InputError


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """The named device, or an error that says why not. Only "auto" may settle for the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"unknown device {str(name)!r}: expected auto, cpu, cuda or cuda:N")
    if device.type == "cpu":
        return torch.device("cpu")
    if not torch.backends.cuda.is_built():
        raise InputError(f"cannot use {name}: this PyTorch was built without CUDA; install a CUDA build")
    if not torch.cuda.is_available():
        raise InputError(f"cannot use {name}: PyTorch sees no GPU; check the driver and CUDA_VISIBLE_DEVICES")
    index = torch.cuda.current_device() if device.index is None else device.index
    if index >= torch.cuda.device_count():
        raise InputError(f"cannot use {name}: the last GPU is cuda:{torch.cuda.device_count() - 1}")
    return torch.device("cuda", index)


class _FullPrecision:
    """Keeps TF32 off while any thread computes. The switches are global, so the last one out resets them."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._before: list[str] = []

    @contextmanager
    def __call__(self) -> Iterator[None]:
        switches: tuple[Any, ...] = (torch.backends.cudnn.conv, torch.backends.cudnn.rnn, torch.backends.cuda.matmul)  # type: ignore[attr-defined]
        with self._lock:
            if not self._users:
                self._before = [switch.fp32_precision for switch in switches]
                for switch in switches:
                    switch.fp32_precision = "ieee"
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    for switch, value in zip(switches, self._before, strict=True):
                        switch.fp32_precision = value


_full_precision = _FullPrecision()


@contextmanager
def exact_inference(device: torch.device) -> Iterator[None]:
    """No gradients, autocast or TF32, whatever the caller has set: thresholds follow the scores."""
    with torch.inference_mode(), torch.autocast(device.type, enabled=False):
        if device.type == "cuda":
            with torch.cuda.device(device), _full_precision():
                yield
        else:
            yield
