"""The worker that Ray runs on each device."""

import os
import pickle
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from gpu_textdet.errors import ComputeError
from gpu_textdet.io.decode import lift_pillows_limit
from gpu_textdet.io.unreadable import cause_of
from gpu_textdet.jobs.job_note import settings_differences
from gpu_textdet.jobs.work import Pipeline, work_through

_PAGES_A_ROW = 32


class Actor:
    """Loads the weights once. A row in is a list of files; a row out is a list of pages, or why the job must stop."""

    def __init__(
        self,
        make_pipeline: Callable[..., Pipeline],
        settings: dict[str, Any],
        device: str,
        cores: int,
        folder: str,
        draw: Path | None,
        done: Container[str],
    ) -> None:
        import torch

        torch.set_num_threads(max(1, cores))
        lift_pillows_limit()
        self._done, self._draw = done, draw
        self._failure: Exception | None = None
        with suppress(FileNotFoundError):  # a job of URLs or absolute paths needs no common folder
            os.chdir(folder)
        try:
            self._pipeline = make_pipeline(device=device)
        except Exception as error:  # raised here, Ray would restart the actor and bury the cause
            self._failure = ComputeError(f"an actor could not start: {cause_of(error)}")
            return
        if differences := settings_differences(settings, self._pipeline.settings):
            self._failure = ComputeError(f"an actor has other settings or weights than the driver: {differences}")

    def __call__(self, rows: Any) -> Iterator[dict[str, list[bytes]]]:
        for task in rows["files"].to_pylist():
            for result in self._results(pickle.loads(task)):
                yield {"result": [pickle.dumps(result)]}

    def _results(self, files: list[str]) -> Iterator[object]:
        if self._failure:
            yield self._failure
            return
        pages = work_through(self._pipeline, files, lambda path: path not in self._done, self._draw)
        try:
            while row := list(islice(pages, _PAGES_A_ROW)):
                yield row
        except (ComputeError, OSError) as error:
            yield error
