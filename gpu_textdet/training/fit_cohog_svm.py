"""Fitting the SVM on what the cascade passes, and again with the mistakes of the first fit."""

import torch
from torch import Tensor

from gpu_textdet.detection.windows import Cascade, Sheet, WindowConfig, pass_cascade, window_orientations
from gpu_textdet.models.svm import WEIGHT_STEP, CohogSvm
from gpu_textdet.ops.cohog import cohog
from gpu_textdet.ops.haar import Windows
from gpu_textdet.training.linear_svm import fit_linear_svm
from gpu_textdet.training.run import Run
from gpu_textdet.training.window_samples import Samples, character_patches, mine_patches

_SAMPLES = 50_000
_ROUNDS = 2


def fit_cohog_svm(run: Run, cascade: Cascade) -> CohogSvm:
    random = run.start(CohogSvm.NAME)
    svm, count = CohogSvm().to(run.device), run.steps(_SAMPLES) + 100

    def passes(sheet: Sheet) -> Windows:
        windows = pass_cascade(sheet, cascade, WindowConfig())
        return windows.take(svm(window_orientations(sheet.patches(windows.position), windows)) > -0.7)

    rows = _descriptors(character_patches(run, count, random), svm)
    characters = len(rows)
    for _ in range(_ROUNDS):
        rows = torch.cat([rows, _descriptors(mine_patches(run, passes, 800, count, random), svm)])
        is_character = torch.arange(len(rows), device=run.device) < characters
        weight, svm.bias = fit_linear_svm(run, rows, is_character, epochs=4, penalty=0.3)
        svm.weight = ((weight / WEIGHT_STEP).round() * WEIGHT_STEP).view_as(svm.weight)
    svm.provenance = {"text_samples": characters, "other_samples": len(rows) - characters}
    return svm.eval()


def _descriptors(patches: Tensor, svm: CohogSvm) -> Tensor:
    labels = window_orientations(patches, Samples.of(patches).windows)
    blocks = svm.weight.shape[0], svm.weight.shape[1]
    return torch.cat([cohog(part, blocks).flatten(1).byte() for part in labels.split(256)])
