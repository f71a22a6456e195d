"""What would go wrong on a GPU, tested on the tensor forms. Each check is also shown a planted fault."""

import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gpu_textdet import TextDetector, TextReader
from gpu_textdet.detection.methods import COMBINED, METHODS
from gpu_textdet.evaluation.traffic import counting, traffic_by_stage
from gpu_textdet.reading.readers import READERS
from tests.pictures import sign, write

MOST_SYNCS = 30
JOBS = [(method, None) for method in METHODS] + [("combined", reader) for reader in READERS]
JOBS += [("hybrid", "line"), ("levels", "emd-exact")]
every_job = pytest.mark.parametrize(("method", "reader"), JOBS)
PHOTOS = [
    sign(("Open 24", "Ill 1O0l"), (201, 131), 30)[0],
    sign(("FIRE EXIT",), (333, 97), 44, "yellow", "navy")[0].rotate(8, fillcolor="navy"),
    sign(("keep", "clear"), (150, 250), 36, "darkred")[0],
    sign((), (30, 9))[0],
]


def build(method, reader=None, **settings):
    settings = {"device": "cpu", "tensor_forms": True, **settings}
    return TextReader(method, reader=reader, **settings) if reader else TextDetector(method, **settings)


def with_fault(fault):
    def method(pyramid, models, min_score):
        return fault(pyramid, COMBINED(pyramid, models, min_score))

    return build(method)


def as_one_batch(pipeline, photos):
    return pipeline.watch(photos, lambda *_: None)


class NoMetaArguments(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        assert not any(getattr(one, "is_meta", False) for one in tree_leaves((args, kwargs))), f"no device in {op}"
        return op(*args, **kwargs or {})


def check_devices(pipeline):
    with torch.device("meta"), NoMetaArguments():
        assert as_one_batch(pipeline, PHOTOS[:2])[0].words


@every_job
def test_every_tensor_is_made_on_its_inputs_device(method, reader):
    check_devices(build(method, reader))


def test_a_tensor_made_with_no_device_is_caught():
    with pytest.raises(AssertionError, match="no device in"):
        check_devices(with_fault(lambda pyramid, words: (pyramid.pixels[torch.arange(1)], words)[1]))


class OnlyViaCpu(TorchFunctionMode):
    """`.numpy()` fails on a GPU's tensor, and so do ops that mix a tensor with an array."""

    def __init__(self):
        super().__init__()
        self.on_host = []

    def __torch_function__(self, call, types, args=(), kwargs=None):
        if call in (torch.Tensor.numpy, torch.Tensor.__array__):
            assert self.on_host and self.on_host.pop() is args[0], "numpy() without cpu()"
        result = call(*args, **kwargs or {})
        if call is torch.Tensor.cpu:
            self.on_host.append(result)
        return result


@every_job
def test_results_reach_the_host_only_through_cpu(method, reader):
    pipeline, batch = build(method, reader), torch.from_numpy(np.array(PHOTOS[0])).permute(2, 0, 1)[None]
    with OnlyViaCpu():
        assert len(pipeline.detect_batch(batch).quads)


def check_traffic(pipeline):
    as_one_batch(pipeline, PHOTOS[:1])
    small, large = (sum(traffic_by_stage(pipeline, PHOTOS[:2] * n).values(), Counter()) for n in (1, 4))
    assert large["syncs"] <= min(small["syncs"], MOST_SYNCS), "syncs"
    assert large["launches"] <= small["launches"] + 2, "launches"


@every_job
def test_launches_and_syncs_do_not_grow_with_the_batch(method, reader):
    check_traffic(build(method, reader))


@pytest.mark.parametrize("reader", [None, "line"])
def test_all_closer_looks_of_a_batch_share_one_pass(reader):
    photo = Image.new("RGB", (1300, 1100), "white")
    write(photo, "small print here", (20, 20), 14), write(photo, "and a much longer caption down here", (700, 900), 14)
    stages = traffic_by_stage(build("combined", reader, batch_size=2), [photo, PHOTOS[0]])
    assert stages["closer look"]["syncs"] and sum(stages.values(), Counter())["syncs"] <= MOST_SYNCS


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("syncs", lambda photo: photo.cpu()),
        ("syncs", lambda photo: photo[photo > 9]),
        ("syncs", lambda photo: photo[0, 0, 0].item()),
        ("launches", lambda photo: photo + 1),
    ],
)
def test_a_loop_over_photos_is_caught(name, step):
    with pytest.raises(AssertionError, match=name):
        check_traffic(with_fault(lambda pyramid, words: (list(map(step, pyramid.pixels)), words)[1]))


def assert_same(pages, expected):
    for page, other in zip(pages, expected, strict=True):
        assert [word.text for word in page.words] == [word.text for word in other.words], "differs"
        for word, twin in zip(page.words, other.words, strict=True):
            assert np.allclose(word.quad, twin.quad, atol=0.11) and abs(word.score - twin.score) <= 1e-4, "differs"


def check_batch_mates(pipeline):
    alone = [as_one_batch(pipeline, [photo])[0] for photo in PHOTOS]
    assert all(page.words for page in alone[:3])
    assert_same(as_one_batch(pipeline, PHOTOS), alone)
    return alone


@every_job
def test_a_result_is_the_same_in_any_batch_and_on_the_kernels(method, reader):
    assert_same(
        build(method, reader, tensor_forms=False, batch_size=3)(PHOTOS), check_batch_mates(build(method, reader))
    )


def test_a_result_that_depends_on_padding_is_caught():
    with pytest.raises(AssertionError, match="differs"):
        check_batch_mates(with_fault(lambda p, words: replace(words, score=words.score - 1 / p.pixels.shape[3])))


@every_job
def test_cuda_agrees_with_the_cpu(cuda, method, reader):
    assert_same(build(method, reader, device=cuda)(PHOTOS), build(method, reader, tensor_forms=False)(PHOTOS))


@every_job
def test_cuda_itself_counts_few_syncs(cuda, method, reader):
    pipeline = build(method, reader, device=cuda)
    as_one_batch(pipeline, PHOTOS)
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            as_one_batch(pipeline, PHOTOS * 8)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert 0 < sum("synchroniz" in str(warning.message) for warning in caught) <= MOST_SYNCS


def test_counting_sees_launches_and_transfers():
    with counting() as counts:
        torch.from_numpy(np.zeros(4, np.float32)).view(2, 2).exp().cpu()
    assert counts == {"uploads": 1, "launches": 1, "bytes written": 16, "syncs": 1, "downloads": 1, "bytes down": 16}
