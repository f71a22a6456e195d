"""A CUDA stream for each batch under way, so that one's transfer overlaps another's compute."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from queue import SimpleQueue

import torch

GPU_LANES = 3  # one batch on the device while the host groups and packs the others


class Lanes:
    """On a CPU there is nothing to share out, and entering does nothing."""

    def __init__(self, device: torch.device) -> None:
        self._on_gpu = device.type == "cuda"
        self._free: SimpleQueue[torch.cuda.Stream] = SimpleQueue()
        self._turn = threading.Lock()
        for stream in _streams(device) if self._on_gpu else ():
            stream.wait_stream(torch.cuda.current_stream(device))  # the weights may still be on their way
            self._free.put(stream)

    @contextmanager
    def enter(self, alone: bool = False) -> Iterator[None]:
        """Work on a stream of this thread's own. `alone` waits for the other batches, to have all the memory."""
        with ExitStack() as held:
            if self._on_gpu:
                with self._turn:
                    streams = [self._free.get() for _ in range(GPU_LANES if alone else 1)]
                for stream in streams:
                    held.callback(self._free.put, stream)
                held.enter_context(torch.cuda.stream(streams[0]))
            yield


@cache
def _streams(device: torch.device) -> list[torch.cuda.Stream]:
    """Kept for good, as PyTorch caches memory stream by stream."""
    return [torch.cuda.Stream(device) for _ in range(GPU_LANES)]
