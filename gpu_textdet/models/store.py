"""Saving and strictly loading modules as safetensors files. No pickle, no network."""

import json
import os
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from gpu_textdet.errors import InputError

FORMAT_VERSION = 1
_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"
"""The shipped weights: inside the package in a wheel, beside it in a checkout."""


class StoredModule(nn.Module):
    """A module whose file also records how to build it, what it takes as input and what it learned from."""

    NAME: ClassVar[str]
    FEATURES: ClassVar[dict[str, Any]]
    """What the input means. Weights made for other input would run, and answer wrongly, so are refused."""

    def __init__(self, **architecture: Any) -> None:
        super().__init__()
        self.architecture = architecture
        self.provenance: dict[str, Any] = {}
        """The training data, seed and scores."""

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `NAME.safetensors` into `folder`. An older file is replaced only once the new one is whole."""
        fields = {"features": self.FEATURES, "architecture": self.architecture, "training": self.provenance}
        header = {key: json.dumps(value) for key, value in fields.items()}
        header |= {"format_version": str(FORMAT_VERSION), "model": self.NAME}
        path = Path(folder) / f"{self.NAME}.safetensors"
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(save({k: v.cpu().contiguous() for k, v in self.state_dict().items()}, header))
        return partial.replace(path)

    @classmethod
    def load(cls, weights: str | os.PathLike[str] | None = None) -> Self:
        """Load the shipped weights, those in a folder, or a file. The module is on the CPU, in eval mode."""
        path = Path(SHIPPED if weights is None else weights)
        if path.is_dir():
            path /= f"{cls.NAME}.safetensors"
        if not path.is_file():
            raise InputError(f"{path}: no such weights file")
        try:
            with safe_open(path, "pt") as file:
                header = file.metadata() or {}
                tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise InputError(f"{path}: damaged, or not a safetensors file ({error})") from error
        try:
            cls._check(header, tensors)
            with torch.random.fork_rng(devices=[]):  # loading must not disturb the caller's random numbers
                module = cls(**json.loads(header["architecture"]))
            module.load_state_dict(tensors, strict=True)
            module.provenance = json.loads(header["training"])
        except (KeyError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{path}: cannot be used as {cls.NAME}: {' '.join(str(error).split())}") from error
        return module.eval().requires_grad_(False)

    @classmethod
    def _check(cls, header: dict[str, str], tensors: dict[str, torch.Tensor]) -> None:
        if "format_version" not in header:
            raise ValueError("it has no format version, so gpu_textdet did not write it")
        if header["format_version"] != str(FORMAT_VERSION):
            versions = f"{header['format_version']} and this release reads {FORMAT_VERSION}"
            raise ValueError(f"its format version is {versions}; a newer file needs a newer gpu_textdet")
        if header["model"] != cls.NAME:
            raise ValueError(f"it holds a {header['model']}")
        if json.loads(header["features"]) != json.loads(json.dumps(cls.FEATURES)):
            raise ValueError("it was trained on other features")
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("it is damaged: some weights are not finite")
