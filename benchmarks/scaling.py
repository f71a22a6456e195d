"""Every method, reader, public op and command, on inputs that nothing was tuned to.

    python -m benchmarks.scaling [--only pipelines ops commands host]

Times are of one photo at a time, on one core, except for the commands.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter

from gpu_textdet import TextDetector, TextReader
from gpu_textdet.detection.methods import METHODS
from gpu_textdet.evaluation.timing import describe_machine, time_call, time_stages
from gpu_textdet.ops import bands, cohog, gradients, integral, labelling, niblack, pyramid, resize, stroke_width
from gpu_textdet.ops.kernels import tensor_forms
from gpu_textdet.reading.readers import READERS
from gpu_textdet.training.synthetic.samples import MEGAPIXEL, save_scenes

CPU = torch.device("cpu")
PROGRAM = str(Path(sys.executable).with_name("gpu-textdet"))
_HOST_STAGES = ("decoding", "grouping", "rival lines", "words", "results")


def milliseconds(call: Callable[[], object], rounds: int = 2) -> float:
    return time_call(call, 1, CPU, rounds).median


def write_inputs(folder: Path) -> dict[str, Path]:
    random, photo = np.random.default_rng(0), Image.open(save_scenes(folder, 2)[1])
    noise = Image.fromarray(random.integers(0, 256, (*MEGAPIXEL[::-1], 3), np.uint8))
    gravel = noise.convert("L").filter(ImageFilter.GaussianBlur(2.5)).point(lambda level: (level - 128) * 7 + 128)
    page = Image.new("RGB", (760, 1310), "white")
    ImageDraw.Draw(page).multiline_text(
        (10, 10), ("The quick brown fox jumps over a lazy dog. " * 2 + "\n") * 60, "black", font_size=17
    )
    pictures = {
        "thumbnail": photo.resize((160, 120)),
        "1 MP": photo,
        "12 MP": photo.resize((4000, 3000)),
        "48 MP": photo.resize((8000, 6000)),
        "gravel": gravel,
        "noise": noise,
        "dense page": page,
        "10 pages": Image.fromarray(np.tile(page, (10, 1, 1))),
    }
    for name, picture in pictures.items():
        picture.save(folder / f"{name}.jpg", quality=90)
    return {name: folder / f"{name}.jpg" for name in pictures}


def pipelines(inputs: dict[str, Path]) -> None:
    jobs = {f"detect {method}": TextDetector(method, device=CPU) for method in METHODS}
    jobs |= {f"read {reader}": TextReader(reader=reader, device=CPU) for reader in READERS}
    print(f"| ms a photo | {' | '.join(inputs)} |")
    for name, job in jobs.items():
        job(inputs["1 MP"])
        times = (milliseconds(partial(job, path), 1 if "page" in kind else 3) for kind, path in inputs.items())
        print(f"| {name} | {' | '.join(f'{ms:.0f}' for ms in times)} |", flush=True)
    print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


def ops(inputs: dict[str, Path]) -> None:
    images = torch.from_numpy(np.array(Image.open(inputs["1 MP"])))[None].permute(0, 3, 1, 2)
    grey = images[:, 1].contiguous()
    marks = niblack.niblack(grey)[:, 0]
    windows = cohog.orientations(grey.flatten()[:400_000].view(1000, 20, 20))
    calls = {
        "resize": partial(resize.resize, images, 768, 1024),
        "build_pyramid": partial(pyramid.build_pyramid, images),
        "niblack": partial(niblack.niblack, grey),
        "sobel": partial(gradients.sobel, grey),
        "stroke_widths": partial(stroke_width.stroke_widths, marks),
        "label_runs": partial(labelling.label_runs, marks[0]),
        "cell_integrals": partial(integral.cell_integrals, grey),
        "blur_and_close": partial(bands.blur_and_close, grey),
        "grey_bands": partial(bands.grey_bands, grey, 32),
        "cohog, 1,000 windows": partial(cohog.cohog, windows),
        "cohog_scores, 1,000 windows": partial(cohog.cohog_scores, windows, torch.ones(4, 2, 31, 8, 8)),
    }
    print("| ms a megapixel | default on a CPU | tensor form |")
    for name, call in calls.items():
        with tensor_forms():
            as_tensors = milliseconds(call)
        print(f"| {name} | {milliseconds(call, 5):.1f} | {as_tensors:.1f} |")


def commands(inputs: dict[str, Path]) -> None:
    folder, examples = inputs["1 MP"].parent, Path(__file__).parents[1] / "examples"
    lines = {
        "import torch": [sys.executable, "-c", "import torch"],
        "--help": [PROGRAM, "--help"],
        "detect, one photo": [PROGRAM, "detect", inputs["1 MP"]],
        "read, one photo": [PROGRAM, "read", inputs["1 MP"], "-o", folder / "out.jsonl", "--overwrite"],
        "read --reader emd, one photo": [PROGRAM, "read", inputs["1 MP"], "--reader", "emd"],
        "eval --read examples": [PROGRAM, "eval", examples, "--read"],
        "export, one record": [PROGRAM, "export", folder / "out.jsonl", "-f", "csv"],
    }
    for name, line in lines.items():
        print(f"{name}: {milliseconds(partial(subprocess.run, line, capture_output=True, check=True), 3) / 1000:.2f} s")


def host(inputs: dict[str, Path]) -> None:
    """What a GPU leaves to the host, a photo, in batches of 32. Of it, only decoding runs without Python's lock."""
    paths = save_scenes(inputs["1 MP"].parent, 32)
    for job in (TextDetector(device=CPU), TextReader(device=CPU)):
        pages, stages = job(paths), time_stages(job, [paths])
        started = time.perf_counter()
        characters = sum(len(page.to_json()) for page in pages)
        times = {stage: stages[stage] for stage in _HOST_STAGES} | {"JSON": (time.perf_counter() - started) * 1000 / 32}
        print(
            type(job).__name__,
            f"{sum(len(page.words) for page in pages) / 32:.0f} words and {characters // 32} bytes a photo",
        )
        print(", ".join(f"{stage} {ms:.2f}" for stage, ms in times.items()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pipelines, ops, commands, host)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args().only
    print(describe_machine())
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        written = write_inputs(Path(scratch))
        for part in chosen:
            parts[part](written)
