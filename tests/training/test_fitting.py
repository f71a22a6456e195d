from dataclasses import replace

import numpy as np
import pytest
import torch

from gpu_textdet import InputError
from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.evaluation.crops import read_crops
from gpu_textdet.models.cascade import HaarCascade
from gpu_textdet.training import fit_line_reader
from gpu_textdet.training.corpus import Material
from gpu_textdet.training.fit_cascade import _boost
from gpu_textdet.training.linear_svm import fit_linear_svm
from gpu_textdet.training.run import Run
from gpu_textdet.training.synthetic import SceneMaker
from gpu_textdet.training.window_samples import Samples


@pytest.fixture
def run(tmp_path):
    return Run(Material([], [], [], [], [], SceneMaker([]), {}), tmp_path, effort=0.05)


def test_boosting_learns_what_no_single_feature_tells(run, device):
    random = np.random.default_rng(0)
    left, right = random.integers(2, size=(2, 600))
    patches = random.integers(100, 120, (600, 24, 24), np.uint8)
    patches[left == 1, 4:20:4, 3:11] = patches[right == 1, 4:20:4, 13:21] = 250
    patches[:, 10:14, 11:13] = 0
    samples, wanted = Samples.of(torch.from_numpy(patches).to(device)), torch.from_numpy(left != right).to(device)
    cascade = HaarCascade([3]).to(device)
    _boost(replace(run, device=device), cascade, 0, samples, wanted, random)
    assert ((cascade.stage_scores(0, samples.integrals, samples.windows) > 0) == wanted).float().mean() > 0.97


def test_the_svm_finds_a_separating_plane(run):
    torch.manual_seed(0)
    rows = torch.randn(2000, 5) * 7 + 30
    positive = rows[:, 0] - rows[:, 3] > 4
    weight, bias = fit_linear_svm(run, rows, positive, epochs=40, penalty=1e-4)
    assert ((rows @ weight + bias > 0) == positive).float().mean() > 0.98


def test_a_stopped_fit_ends_with_the_weights_of_one_left_alone(run, monkeypatch):
    for name, value in {"STEPS": 80, "_ROUND_STEPS": 2, "_BATCH_COLUMNS": 700}.items():
        monkeypatch.setattr(fit_line_reader, name, value)

    def fit(run):
        return fit_line_reader.fit_line_reader(run, lambda _: Boxes.from_quads(np.zeros((0, 4, 2)))).state_dict()

    def stopping(items, description, total):
        for item in items:
            if item == 3:
                raise KeyboardInterrupt
            yield item

    with pytest.raises(KeyboardInterrupt):
        fit(replace(run, progress=stopping))
    with pytest.raises(InputError, match="other data or settings"):
        fit(replace(run, seed=1))
    totals = []
    resumed = fit(replace(run, progress=lambda items, _, total: totals.append(total) or items))
    run.checkpoint("line_reader").path.unlink()
    assert totals[-1] == 2 and all(torch.equal(tensor, resumed[key]) for key, tensor in fit(run).items())


@pytest.mark.parametrize(
    "content",
    ['file,text\na.png,"Hi, you"\n', "\ufeffFile;Text\r\n\r\na.png;Hi, you\r\n;\r\n", "text\tfile\nHi, you\ta.png"],
)
def test_crop_labels_load_as_spreadsheets_save_them(tmp_path, content):
    (tmp_path / "a.png").touch()
    (tmp_path / "labels.csv").write_bytes(content.encode())
    assert [crop.text for crop in read_crops(tmp_path)] == ["Hi, you"]
