import itertools
import threading
from contextlib import contextmanager
from dataclasses import replace

import fsspec
import numpy as np
import pytest
import torch

from gpu_textdet.errors import ComputeError
from gpu_textdet.io import lanes
from gpu_textdet.io.batches import BatchLimits, Photo, form_batches, pack, padded_pixels
from gpu_textdet.io.engine import stream_pages
from gpu_textdet.io.files import open_file
from gpu_textdet.results import Page

CPU = torch.device("cpu")


def load(source):
    """A source is named like "7:40x30", or is the engine's test picture."""
    name = source if isinstance(source, str) else "test:4x4"
    if name == "bad":
        return Photo(Page(name, error="bad file"))
    width, height = map(int, name.partition(":")[2].split("x"))
    return Photo(Page(name), torch.empty(height, width, 3, dtype=torch.uint8))


def finish(photos):
    return [replace(photo.page, width=photo.pixels.shape[1]) for photo in photos]


def named(count, size="4x4"):
    return [f"{number}:{size}" for number in range(count)]


@pytest.fixture
def gpu(monkeypatch):
    """cuda:1, with stand-in streams. `gpu.busy` maps each stream in use to its thread."""

    class Stream:
        busy = {}  # noqa: RUF012

        def __init__(self, device):
            self.device = device

        def wait_stream(self, other):
            self.waited_for = other

    @contextmanager
    def use(stream):
        assert Stream.busy.setdefault(stream, threading.get_ident()) == threading.get_ident()
        try:
            yield
        finally:
            del Stream.busy[stream]

    monkeypatch.setattr(torch.cuda, "Stream", Stream)
    monkeypatch.setattr(torch.cuda, "stream", use)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: device)
    Stream.DEVICE = torch.device("cuda:1")
    lanes._streams.cache_clear()
    yield Stream
    lanes._streams.cache_clear()


@pytest.mark.parametrize("batch_size", [1, 4])
def test_pages_come_in_order_from_batches_of_like_size(batch_size):
    sources = [f"{n}:{('90x10', '10x90')[n % 2]}" if n % 7 else "bad" for n in range(60)]
    batches = []
    pages = list(stream_pages(sources, load, lambda batch: batches.append(batch) or finish(batch), CPU, batch_size))
    assert [page.path for page in pages] == sources
    assert all((page.error is None) == (page.width > 0) for page in pages)
    assert all(len({photo.pixels.shape for photo in batch}) == 1 for batch in batches)
    assert max(map(len, batches)) == batch_size and len(batches) <= 51 / batch_size + 2


def test_batches_keep_to_the_pixel_budget_and_lose_no_photo():
    sizes = np.random.default_rng(0).integers(1, 60, (200, 2))
    photos = [load(f":{width}x{height}") for width, height in sizes]
    batches = list(form_batches(photos, BatchLimits(8, 3000)))
    assert sorted(itertools.chain(*batches)) == list(range(200))
    assert all(len(batch) == 1 or padded_pixels(list(batch.values())) <= 3000 for batch in batches)


@pytest.mark.parametrize("rest", ["bad", "1:90x90"])
def test_an_odd_photo_does_not_make_the_engine_read_far_ahead(rest):
    taken = itertools.count()
    pages = stream_pages((rest if number else "0:2x2" for number in taken), load, finish, CPU, 4)
    assert len(list(itertools.islice(pages, 200))) == 200
    assert next(taken) <= 200 + 12 * (2 * torch.get_num_threads() + 3)


def test_a_failing_source_costs_none_of_the_photos_before_it():
    def sources():
        yield from named(5)
        raise OSError("the listing broke")

    pages = []
    with pytest.raises(OSError, match="listing broke"):
        pages.extend(stream_pages(sources(), load, finish, CPU, 4))
    assert [page.path for page in pages] == named(5)


def test_an_unexpected_failure_costs_one_photo():
    def compute(photos):
        if any(photo.page.path == "5:4x4" for photo in photos):
            raise IndexError("surprise")
        return finish(photos)

    pages = list(stream_pages([*named(9), "no size"], load, compute, CPU, 4))
    errors = {page.path: page.error for page in pages if page.error}
    assert len(pages) == 10 and errors.pop("5:4x4") == "failed while computing: IndexError: surprise"
    assert errors.pop("no size").startswith("failed while loading: ValueError") and not errors


def test_a_failure_of_batches_alone_is_not_silent():
    with pytest.warns(UserWarning, match="a batch failed.*ZeroDivisionError"):
        pages = list(stream_pages(named(2), load, lambda photos: 1 / (len(photos) - 2) and finish(photos), CPU, 2))
    assert [page.width for page in pages] == [4, 4]


def test_a_broken_device_stops_the_job_and_blames_no_photo(gpu):
    def compute(photos):
        raise RuntimeError("CUDA error: launch failure")

    with pytest.raises(ComputeError, match=r"cuda:1.*launch failure"):
        next(stream_pages(named(50), load, compute, gpu.DEVICE, 4))


def test_a_lack_of_memory_halves_the_batch_for_good(gpu):
    sizes = []

    def compute(photos):
        sizes.append(len(photos))
        if len(photos) > 2:
            raise torch.OutOfMemoryError
        return finish(photos)

    pages = list(stream_pages(named(400), load, compute, gpu.DEVICE, 8))
    assert [(page.path, page.error) for page in pages] == [(name, None) for name in named(400)]
    assert sizes.count(2) == 200 and len(sizes) <= 200 + 2 * lanes.GPU_LANES


def test_a_photo_gets_the_whole_device_before_it_is_given_up(gpu):
    tries = []

    def compute(photos):
        name = photos[0].page.path
        if name == "large:4x4":
            tries.append(len(gpu.busy))
        if name == "huge:4x4" or (name == "large:4x4" and len(tries) == 1):
            raise torch.OutOfMemoryError("out of memory")
        return finish(photos)

    pages = list(stream_pages(["large:4x4", "huge:4x4", *named(20)], load, compute, gpu.DEVICE, 1))
    assert [page.path for page in pages if page.error] == ["huge:4x4"] and tries[1] == 1


def test_batches_overlap_on_streams_of_the_chosen_gpu(gpu):
    together, seen = threading.Barrier(lanes.GPU_LANES, timeout=60), set()

    def compute(photos):
        together.wait()
        seen.update(gpu.busy.copy())
        together.wait()
        return finish(photos)

    assert [page.width for page in stream_pages(named(6), load, compute, gpu.DEVICE, 2)] == [4] * 6
    assert len(seen) == lanes.GPU_LANES and {(s.device, s.waited_for) for s in seen} == {(gpu.DEVICE, gpu.DEVICE)}


def test_a_batch_for_a_gpu_is_pinned_and_sent_without_waiting(monkeypatch):
    pictures, calls, empty = [load(":4x2").pixels, load(":3x5").pixels], [], torch.empty
    monkeypatch.setattr(torch, "empty", lambda *a, pin_memory, **k: calls.append(pin_memory) or empty(*a, **k))
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, *a, **k: calls.append((*a, k)) or tensor)
    batch, sizes = pack(pictures, torch.device("cuda:1"))
    assert calls == [True, (torch.device("cuda:1"), {"non_blocking": True})]
    assert batch.shape == (2, 3, 5, 4) and sizes.tolist() == [[4, 2], [3, 5]]


def test_a_url_is_fetched_once_however_often_it_is_loaded():
    store = fsspec.filesystem("memory")
    store.pipe("once.png", b"pixels")

    def load_twice(source):
        store.store.clear()
        return Photo(Page(source.path, error=(open_file(source).read() + open_file(source).read()).decode()))

    (page,) = stream_pages("memory://once.png", load_twice, finish, CPU, 1)
    assert page == Page("memory://once.png", error="pixelspixels")
