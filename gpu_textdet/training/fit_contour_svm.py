"""Fitting the second paper's SVM on the components of grey-level bands."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.detection.components import ComponentConfig, describe_tiles, to_host
from gpu_textdet.detection.methods import BAND_LINES
from gpu_textdet.errors import InputError
from gpu_textdet.models.svm import ContourSvm
from gpu_textdet.ops.kmeans import kmeans
from gpu_textdet.training.examples import Example
from gpu_textdet.training.linear_svm import fit_linear_svm
from gpu_textdet.training.progress import map_with_progress
from gpu_textdet.training.run import Run
from gpu_textdet.training.targets import component_targets

_SAMPLES = 15_000  # of each class
_CHARACTERS_KEPT = 0.97  # the paper too lets false ones by, for reading to drop


def fit_contour_svm(run: Run, component_verifier: torch.nn.Module) -> ContourSvm:
    def mine(example: Example) -> tuple[Tensor, Tensor]:
        pyramid, tables, histograms = example.pyramid(run.device), [], []
        for tile in describe_tiles(pyramid, BAND_LINES.components):
            rows = (component_verifier(tile.features).sigmoid() >= ComponentConfig.min_score).nonzero()[:, 0]
            tables.append(F.pad(tile.table[rows], (0, 1)))
            histograms.append(tile.contour_histograms(rows))
        labels = torch.from_numpy(component_targets(to_host(torch.cat(tables), pyramid), example.words))
        return torch.cat(histograms)[labels == 1], torch.cat(histograms)[labels == 0]

    random = run.start(ContourSvm.NAME)
    examples = [example for example in run.with_scenes(80) if example.kind != "lines"]
    mined = zip(*map_with_progress(mine, examples, f"Mining for {ContourSvm.NAME}", run.progress), strict=True)
    text, others = (_shuffled(torch.cat(parts), random) for parts in mined)
    if min(len(text), len(others)) < 2:
        raise InputError(f"too little data to train {ContourSvm.NAME}: add labelled photos or synthetic scenes")
    # Most negatives repeat a few shapes. As in the paper, k-means thins them.
    text, others = text[:_SAMPLES], others[: 4 * _SAMPLES]
    others = others[kmeans(others.sqrt(), _SAMPLES, rounds=2)]
    rows = torch.cat([text, others])
    vectors = rows[kmeans(rows.sqrt(), 384)]
    svm = ContourSvm(len(vectors)).to(run.device)
    svm.vectors, svm.gamma = vectors, 3 / torch.pdist(vectors.sqrt()).square().median().clamp(min=1e-6)
    is_text = torch.arange(len(rows), device=run.device) < len(text)
    svm.weight, svm.bias = fit_linear_svm(run, svm.kernel(rows), is_text, epochs=30, penalty=1e-3)
    svm.bias = svm.bias - svm(text).quantile(1 - _CHARACTERS_KEPT)
    svm.provenance = {"text_samples": len(text), "other_samples": len(others)}
    return svm.eval()


def _shuffled(rows: Tensor, random: np.random.Generator) -> Tensor:
    return rows[torch.from_numpy(random.permutation(len(rows))).to(rows.device)]
