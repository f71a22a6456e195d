"""A long fit's state on disk, from which the same command goes on."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from gpu_textdet.errors import InputError
from gpu_textdet.training.optimiser import Optimiser

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    settings: dict[str, Any]
    """What the fit depends on. A checkpoint made with other settings is refused."""

    def save(self, optimiser: Optimiser) -> None:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in optimiser.state().items()}
        partial = self.path.with_suffix(".partial")
        save_file(tensors, partial, self._header)
        partial.replace(self.path)

    def resume(self, optimiser: Optimiser) -> None:
        if not self.path.exists():
            return
        try:
            with safe_open(self.path, "pt") as file:
                header = file.metadata()
        except SafetensorError as error:
            raise InputError(f"{self.path}: damaged ({error}); delete it to start again") from error
        if header != self._header:
            raise InputError(f"{self.path}: made with other data or settings; delete it to start again")
        optimiser.restore(load_file(self.path))

    @property
    def _header(self) -> dict[str, str]:
        return {"format_version": str(FORMAT_VERSION), "settings": json.dumps(self.settings, sort_keys=True)}
