"""Fitting the line reader, in rounds of fresh scenes. A fit that is stopped goes on from its last round."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.strips import Layout
from gpu_textdet.models.line_reader import ALPHABET, LineReader
from gpu_textdet.models.strip_network import STRIDE
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.training import reader_samples
from gpu_textdet.training.batch_norm import batch_normalised
from gpu_textdet.training.examples import Example
from gpu_textdet.training.optimiser import Optimiser
from gpu_textdet.training.progress import map_with_progress
from gpu_textdet.training.reader_samples import ReaderSample, Specimen
from gpu_textdet.training.run import Run
from gpu_textdet.training.strip_batches import fill_batches, mirrored, network_input
from gpu_textdet.training.targets import line_targets

STEPS = 33_000
_ROUND_STEPS = 200
_BATCH_COLUMNS = 6144
_COLUMNS_A_SAMPLE = 105
_SHARES = {"photos": 0.035, "words": 0.12, "characters": 0.015, "not_text": 0.07}
"""Of the samples. The rest are synthetic."""
_PUNCTUATION = [index + 1 for index, letter in enumerate(ALPHABET) if not letter.isalnum() and letter != " "]


def fit_line_reader(run: Run, propose: Callable[[Pyramid], Boxes]) -> LineReader:
    """`propose` gives the rival lines of a picture. The false ones are taught to read as nothing."""
    run.start(LineReader.NAME)
    reader, steps = LineReader().to(run.device), run.steps(STEPS)
    checkpoint = run.checkpoint(LineReader.NAME)
    with batch_normalised(reader.trunk, reader.context):
        optimiser = Optimiser(reader, steps, rate=0.012)
        checkpoint.resume(optimiser)
        pools, resumed_at = _real_specimens(run, propose), optimiser.done
        for step in run.progress(range(resumed_at, steps), f"Fitting {LineReader.NAME}", steps - resumed_at):
            if step % _ROUND_STEPS == 0:
                if step > resumed_at:
                    checkpoint.save(optimiser)
                random = np.random.default_rng([run.seed, step])
                batches = _batches(run, pools, min(_ROUND_STEPS, steps - step), random)
            samples = next(batches)
            layout, strips, valid = network_input(samples, run.device, random)
            with run.fast_floats():
                logits = reader(strips, valid)[0]
            optimiser.step(_ctc_loss(logits, layout, samples))
    reader.provenance = {"steps": steps}
    return reader.eval().requires_grad_(False)


def _real_specimens(run: Run, propose: Callable[[Pyramid], Boxes]) -> dict[str, list[Specimen]]:
    def false_lines(example: Example) -> list[Specimen]:
        lines = propose(example.pyramid(run.device))
        lines = lines[(line_targets(lines, example.words) == 0) & (lines.length < 12 * lines.height)]
        lines = lines[np.argsort(-lines.score)[:12]]
        return list(reader_samples.from_boxes(example, lines, [""] * len(lines)))

    photos: list[Specimen] = []
    for example in run.examples:
        if example.kind == "words":
            told = np.flatnonzero([bool(text) for text in example.texts] * example.words.score)
            photos += reader_samples.from_boxes(example, example.words[told], [example.texts[i] for i in told])
    # Photos labelled by line leave small text unmarked, which must not be taught as nothing.
    sources = (
        [example for example in run.with_scenes(300) if example.kind != "lines"]
        + run.turned_backgrounds()
        + run.textures()
    )
    mined = map_with_progress(false_lines, sources, f"Mining for {LineReader.NAME}", run.progress)
    return {
        "photos": photos,
        "words": list(reader_samples.from_crops(run.material.words)),
        "characters": list(reader_samples.from_crops(run.material.characters)),
        "not_text": list(chain.from_iterable(mined)),
    }


def _batches(
    run: Run, pools: dict[str, list[Specimen]], steps: int, random: np.random.Generator
) -> Iterator[list[ReaderSample]]:
    def draw(wanted: int) -> list[ReaderSample]:
        samples = [
            reader_samples.render(pool[index], random)
            for name, pool in pools.items()
            if pool
            for index in random.integers(len(pool), size=round(wanted * _SHARES[name]))
        ]
        samples = [one if one.text else one._replace(pixels=mirrored(one.pixels, random)) for one in samples]
        while len(samples) < wanted:
            scene = run.material.scene_maker.make(int(random.integers(1 << 62)))
            samples += [reader_samples.render(one, random) for one in reader_samples.from_scene(scene, random)]
        return [samples[index] for index in random.permutation(len(samples))]

    wanted = steps * _BATCH_COLUMNS // _COLUMNS_A_SAMPLE
    return fill_batches(chain.from_iterable(draw(wanted // 20 + 1 if n else wanted) for n in count()), _BATCH_COLUMNS)


def _ctc_loss(logits: Tensor, layout: Layout, samples: Sequence[ReaderSample]) -> Tensor:
    log_odds = logits.log_softmax(1)
    # Where a label may lack its punctuation, punctuation counts as blank.
    loose = torch.from_numpy(np.array([not s.exact for s in samples])[layout.owner[::STRIDE]]).to(logits.device)
    blank = torch.where(loose, log_odds[:, [0, *_PUNCTUATION]].logsumexp(1), log_odds[:, 0])
    log_odds = torch.cat([blank[:, None], log_odds[:, 1:]], 1)
    texts = [s.text if s.exact else "".join(c for c in s.text if c.isalnum() or c == " ") for s in samples]
    frames = np.minimum(layout.first // STRIDE + np.arange(layout.width.max() // STRIDE)[:, None], len(logits) - 1)
    padded = log_odds.index_select(0, torch.from_numpy(frames.ravel()).to(logits.device)).unflatten(0, frames.shape)
    labels = torch.tensor([ALPHABET.index(letter) + 1 for letter in "".join(texts)], dtype=torch.long)
    widths, lengths = torch.from_numpy(layout.width // STRIDE), torch.tensor([len(text) for text in texts])
    loss = F.ctc_loss(padded, labels.to(logits.device), widths, lengths, reduction="sum", zero_infinity=True)
    return loss / len(logits)
