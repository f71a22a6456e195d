"""Timing pipelines: throughput, latency, stages and memory, and whether two devices agree."""

import os
import platform
import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch

from gpu_textdet.io.decode import Source, load_picture
from gpu_textdet.pipeline import TextDetector
from gpu_textdet.results import Page


@dataclass(frozen=True)
class Timing:
    """Milliseconds a photo."""

    median: float
    spread: float
    """The slowest round less the fastest."""


@dataclass(frozen=True)
class Measurement:
    from_files: Timing
    """The stream of files: decoding, transfer and results included."""
    decoded: Timing
    """The same from arrays in memory."""
    on_device: Timing
    """`detect_batch` on tensors that are already on the device, all of the first photo's size."""
    latency: Timing
    """One file alone."""
    stages: dict[str, float]
    """Milliseconds a photo in each stage, with the device awaited after each."""
    peak_megabytes: float
    """Allocated on a GPU, or else resident in the process."""


def describe_machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    names = (
        [row.partition(": ")[2] for row in cpuinfo.read_text().splitlines() if "model name" in row]
        if cpuinfo.exists()
        else []
    )
    return {
        "cpu": names[0] if names else platform.processor(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "gpus": [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())],
        "system": platform.platform(terse=True),
        "python": platform.python_version(),
        **{name: version(name) for name in ("gpu-textdet", "torch", "numba", "pillow")},
    }


def time_call(call: Callable[[], object], photos: int, device: torch.device, rounds: int) -> Timing:
    """After one round of warming up."""
    times = []
    for _ in range(rounds + 1):
        started = _clock(device)
        call()
        times.append((_clock(device) - started) * 1000 / photos)
    return Timing(statistics.median(times[1:]), max(times[1:]) - min(times[1:]))


def time_stages(pipeline: TextDetector, batches: Sequence[Sequence[Source]]) -> dict[str, float]:
    spent: dict[str, float] = defaultdict(float)
    photos, last = sum(map(len, batches)), _clock(pipeline.device)

    def note(stage: str, _: object) -> None:
        nonlocal last
        now = _clock(pipeline.device)
        spent[stage], last = spent[stage] + (now - last) * 1000 / photos, now

    for batch in batches:
        pipeline.watch(batch, note)
    return dict(spent)


def measure(pipeline: TextDetector, paths: Sequence[str], rounds: int = 3) -> Measurement:
    device, size = pipeline.device, pipeline.batch_size
    # Enough batches that the stream's start and end do not dominate. A CPU has no such lead to build up.
    files = list(islice(cycle(paths), max(len(paths), size * (8 if device.type == "cuda" else 1))))
    pictures = {path: load_picture(path).pixels for path in paths}
    arrays = [pictures[path] for path in files]
    alike = [array for array in arrays if array.shape == arrays[0].shape]
    batch = torch.from_numpy(np.stack(list(islice(cycle(alike), size)))).to(device).permute(0, 3, 1, 2)
    with _peak_memory(device) as peak:
        from_files = time_call(lambda: pipeline(files), len(files), device, rounds)
    return Measurement(
        from_files,
        time_call(lambda: pipeline(arrays), len(arrays), device, rounds),
        time_call(lambda: pipeline.detect_batch(batch), size, device, rounds),
        time_call(lambda: pipeline(files[0]), 1, device, rounds),
        time_stages(pipeline, [files[start : start + size] for start in range(0, len(paths), size)]),
        peak[0] / 2**20,
    )


def agreement(pages: Sequence[Page], others: Sequence[Page]) -> float:
    """The share of all words that the other run has too, with the same text and corners within a pixel."""
    agreeing = total = 0
    for page, other in zip(pages, others, strict=True):
        total += len(page.words) + len(other.words)
        quads = np.array([word.quad for word in other.words]).reshape(-1, 8)
        for word in page.words:
            close = np.flatnonzero((np.abs(quads - np.ravel(word.quad)) <= 1).all(1))
            agreeing += 2 * any(other.words[row].text == word.text for row in close)
    return agreeing / total if total else 1.0


def _clock(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()


@contextmanager
def _peak_memory(device: torch.device) -> Iterator[list[int]]:
    """Gives a list whose one item is the peak in bytes once the block has ended."""
    peak, done, process = [0], threading.Event(), psutil.Process()
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        yield peak
        peak[0] = torch.cuda.max_memory_allocated(device)
        return

    def sample() -> None:
        while not (done.wait(0.02) and peak[0]):
            peak[0] = max(peak[0], process.memory_info().rss)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()
