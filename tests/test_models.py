import json
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from gpu_textdet import InputError, TextDetector, load_model
from gpu_textdet.models.bundle import MODEL_TYPES, Models
from gpu_textdet.models.store import SHIPPED
from tests.pictures import sign


@pytest.mark.parametrize("name", MODEL_TYPES)
def test_each_model_loads_by_name_and_survives_saving(tmp_path, name):
    model = load_model(name)
    assert isinstance(model, torch.nn.Module) and model.provenance["data"]["photos"]
    again = load_model(name, model.save(tmp_path))
    assert again.provenance == model.provenance
    assert all(torch.equal(tensor, again.state_dict()[key]) for key, tensor in model.state_dict().items())


def test_the_shipped_weights_stay_under_ten_megabytes():
    assert 1e6 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 1e7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda tensors, header: header.update(format_version="2"), "needs a newer gpu_textdet"),
        (lambda tensors, header: header.pop("format_version"), "did not write it"),
        (lambda tensors, header: header.update(model="word_finder"), "holds a word_finder"),
        (lambda tensors, header: header.update(features=json.dumps({"names": []})), "other features"),
        (lambda tensors, header: tensors.pop("mean"), 'Missing key.*"mean"'),
        (lambda tensors, header: tensors.update(extra=torch.zeros(1)), 'Unexpected key.*"extra"'),
        (lambda tensors, header: tensors.update(mean=torch.zeros(2)), "size mismatch for mean"),
        (lambda tensors, header: tensors["mean"].fill_(torch.nan), "not finite"),
    ],
)
def test_a_wrong_file_names_the_cause(tmp_path, change, cause):
    source = SHIPPED / "line_verifier.safetensors"
    tensors, header = (
        {key: value.clone() for key, value in load_file(source).items()},
        safe_open(source, "pt").metadata(),
    )
    change(tensors, header)
    save_file(tensors, tmp_path / source.name, header)
    with pytest.raises(InputError, match=cause):
        Models.load(tmp_path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("line_verifier.safetensors", "damaged"), ("mine.safetensors", "no model has"), ("a.pt", "no weights")],
)
def test_a_wrong_folder_names_the_cause(tmp_path, name, cause):
    (tmp_path / name).write_bytes((SHIPPED / "line_verifier.safetensors").read_bytes()[:-9])
    with pytest.raises(InputError, match=cause):
        Models.load(tmp_path)


def test_ones_own_module_runs_in_the_pipeline():
    class RejectAll(torch.nn.Module):
        def forward(self, features):
            return features[:, 0] * 0 - 9

    models = Models.load()
    assert TextDetector(weights=models)(sign()[0])[0].words
    own = replace(models, component_verifier=RejectAll())
    assert not TextDetector("components", weights=own)(sign()[0])[0].words
    assert own.digest() != models.digest()
