"""Mining samples for the two perceptrons, and fitting them."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch
import torch.nn.functional as F

from gpu_textdet.detection.components import describe_tiles, find_components, to_host
from gpu_textdet.detection.methods import BAND_LINES, COLOUR_LINES, STROKE_LINES
from gpu_textdet.detection.proposers import ComponentLines
from gpu_textdet.detection.rival_lines import propose_lines
from gpu_textdet.errors import InputError
from gpu_textdet.models.bundle import Models
from gpu_textdet.models.verifiers import ComponentVerifier, LineVerifier, Perceptron
from gpu_textdet.training.examples import Example
from gpu_textdet.training.optimiser import Optimiser
from gpu_textdet.training.progress import map_with_progress
from gpu_textdet.training.run import Run
from gpu_textdet.training.targets import UNKNOWN, component_targets, line_targets

Verifier = TypeVar("Verifier", bound=Perceptron)
Miner = Callable[[Example, ComponentLines], tuple[np.ndarray, np.ndarray]]
_BANDS = ComponentLines(replace(BAND_LINES.components, contour_test=False))
_SCENES = 900
_BATCH = 1024
_REAL_WEIGHT = 3.0  # real words are few beside the synthetic ones, and are what counts


def fit_component_verifier(run: Run) -> ComponentVerifier:
    def mine(example: Example, method: ComponentLines) -> tuple[np.ndarray, np.ndarray]:
        pyramid = example.pyramid(run.device)
        tiles = (tile[:2] for tile in describe_tiles(pyramid, method.components))
        table, features = map(torch.cat, zip(*tiles, strict=True))
        components = to_host(F.pad(table, (0, 1)), pyramid)
        return features.cpu().numpy(), component_targets(components, example.words)

    return _fit(run, ComponentVerifier, mine, steps=12_000, text_weight=2.0)


def fit_line_verifier(run: Run, models: Models) -> LineVerifier:
    def mine(example: Example, method: ComponentLines) -> tuple[np.ndarray, np.ndarray]:
        components = find_components(example.pyramid(run.device), method.components, models)
        lines, features = propose_lines(components, method.rivals)
        return features, line_targets(lines, example.words)

    return _fit(run, LineVerifier, mine, steps=2_000, text_weight=1.0)


def _fit(run: Run, kind: type[Verifier], mine: Miner, steps: int, text_weight: float) -> Verifier:
    random = run.start(kind.NAME)
    # One verifier serves every method, so it sees the planes of each: real words under all, the rest in turn.
    methods = (COLOUR_LINES, STROKE_LINES, COLOUR_LINES, _BANDS)
    jobs = [(example, methods[i % len(methods)]) for i, example in enumerate(run.with_scenes(_SCENES) + run.textures())]
    jobs += [
        (example.scaled(scale), method)
        for example in run.examples
        if example.kind == "words"
        for scale, method in zip((0.6, 0.8), methods, strict=False)
    ]
    mined = list(map_with_progress(lambda job: mine(*job), jobs, f"Mining for {kind.NAME}", run.progress))
    real = np.repeat([example.kind == "words" for example, _ in jobs], [len(rows) for rows, _ in mined])
    rows, labels = map(np.concatenate, zip(*mined, strict=True))
    del mined
    if not (labels == 1).any() or not (labels == 0).any():
        raise InputError(f"too little data to train {kind.NAME}: add labelled photos or synthetic scenes")
    odds = (labels != UNKNOWN) * np.where(real, _REAL_WEIGHT, 1) * np.where(labels == 1, text_weight, 1)

    module = kind().to(run.device)
    features, targets = torch.from_numpy(rows).to(run.device), torch.from_numpy(labels).float().to(run.device)
    module.mean, module.spread = features.mean(0), features.std(0) + 1e-3
    steps = run.steps(steps)
    draws = torch.from_numpy(random.choice(len(odds), (steps, _BATCH), p=odds / odds.sum())).to(run.device)
    optimiser = Optimiser(module, steps, rate=0.01)
    for step in run.track(steps, f"Fitting {kind.NAME}"):
        optimiser.step(F.binary_cross_entropy_with_logits(module(features[draws[step]]), targets[draws[step]]))
    module.provenance = {"text_samples": int((labels == 1).sum()), "other_samples": int((labels == 0).sum())}
    return module.eval().requires_grad_(False)
