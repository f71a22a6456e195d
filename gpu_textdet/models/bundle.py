"""The set of modules that a pipeline runs."""

import os
from copy import deepcopy
from dataclasses import dataclass, fields
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn

from gpu_textdet.errors import InputError
from gpu_textdet.models.cascade import HaarCascade
from gpu_textdet.models.glyph_index import GlyphIndex
from gpu_textdet.models.line_reader import LineReader
from gpu_textdet.models.store import StoredModule
from gpu_textdet.models.svm import CohogSvm, ContourSvm
from gpu_textdet.models.verifiers import ComponentVerifier, LineVerifier
from gpu_textdet.models.word_finder import WordFinder
from gpu_textdet.models.word_frequencies import WordFrequencies

MODEL_TYPES: dict[str, type[StoredModule]] = {
    model.NAME: model
    for model in (
        ComponentVerifier,
        LineVerifier,
        WordFinder,
        HaarCascade,
        CohogSvm,
        ContourSvm,
        GlyphIndex,
        LineReader,
        WordFrequencies,
    )
}


def load_model(name: str, weights: str | os.PathLike[str] | None = None) -> StoredModule:
    """A module by its name in `MODEL_TYPES`, with the shipped weights or those of a folder or file."""
    if name not in MODEL_TYPES:
        raise InputError(f"unknown model {name!r}: expected one of {', '.join(MODEL_TYPES)}")
    return MODEL_TYPES[name].load(weights)


@dataclass(frozen=True)
class Models:
    """Each field takes any module with the same inputs and outputs as the shipped one."""

    component_verifier: nn.Module
    line_verifier: nn.Module
    word_finder: nn.Module
    haar_cascade: nn.Module
    cohog_svm: nn.Module
    contour_svm: nn.Module
    glyph_index: GlyphIndex
    line_reader: nn.Module
    word_frequencies: nn.Module

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """The shipped modules, with those in `folder` in place of their namesakes."""
        own = {} if folder is None else {path.stem: path for path in Path(folder).glob("*.safetensors")}
        if folder is not None and not Path(folder).is_dir():
            raise InputError(f"{folder}: no such folder of weights")
        expected = ", ".join(f"{name}.safetensors" for name in MODEL_TYPES)
        if folder is not None and not own:
            raise InputError(f"{folder}: no weights in this folder; expected any of {expected}")
        if unknown := sorted(own.keys() - MODEL_TYPES.keys()):
            raise InputError(f"{own[unknown[0]]}: no model has this name; expected any of {expected}")
        modules: dict[str, Any] = {name: model.load(own.get(name)) for name, model in MODEL_TYPES.items()}
        return cls(**modules)

    def digest(self) -> str:
        """A hash of all weights, which tells whether two jobs used the same."""
        hashed = sha256()
        for field in fields(self):
            for name, tensor in getattr(self, field.name).state_dict().items():
                hashed.update(name.encode() + tensor.cpu().flatten().view(torch.uint8).numpy().tobytes())
        return hashed.hexdigest()[:16]

    def to(self, device: torch.device) -> Self:
        """The modules on a device. Those that are elsewhere are copied, as another pipeline may be using them."""

        def moved(module: nn.Module) -> Any:
            is_there = all(tensor.device == device for tensor in module.state_dict().values())
            return module if is_there else deepcopy(module).to(device)

        return type(self)(*(moved(getattr(self, field.name)) for field in fields(self)))
