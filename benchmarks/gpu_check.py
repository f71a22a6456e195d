"""All that needs a GPU, in under eight minutes: CUDA tests, agreement with the CPU, throughput and a profile.

    python -m benchmarks.gpu_check [PHOTO_FOLDER] [-o OUT]

Without a GPU it takes the same steps on the tensor forms, with fewer photos. It goes on after a step fails, and its
exit status then is 1. With no folder it paints megapixel scenes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import torch

from gpu_textdet import TextDetector, TextReader
from gpu_textdet.evaluation.timing import agreement, describe_machine, time_call, time_stages
from gpu_textdet.evaluation.traffic import traffic_by_stage
from gpu_textdet.io.listing import pictures_under
from gpu_textdet.training.synthetic.samples import save_scenes

HAS_GPU = torch.cuda.is_available()
JOBS = {
    "detect": TextDetector,
    "read": TextReader,
    "hybrid": partial(TextDetector, "hybrid"),
    "levels, emd": partial(TextReader, "levels", reader="emd"),
}
UNDER_TEST = {"device": "cuda"} if HAS_GPU else {"device": "cpu", "tensor_forms": True}
BATCH = 32 if HAS_GPU else 2
SECONDS = 450


def cuda_tests(paths: list[str], out: Path) -> None:
    chosen = ["-m", "cuda"] if HAS_GPU else ["-k", "tensors"]
    tests = ["tests/ops", "tests/detection", "tests/test_devices.py", "tests/test_pipeline.py"]
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *chosen, *tests], cwd=Path(__file__).parents[1], check=True, timeout=200
    )


def agreement_with_cpu(paths: list[str], out: Path) -> None:
    shares = {name: agreement(job(device="cpu")(paths), job(**UNDER_TEST)(paths)) for name, job in JOBS.items()}
    print(*(f"{name}: {share:.2%} of words agree" for name, share in shares.items()), sep="\n")
    assert min(shares.values()) >= 0.99


def throughput(paths: list[str], out: Path) -> None:
    for name, job in JOBS.items():
        for size in (1, 8, 32, 64) if HAS_GPU else (1, 2):
            pipeline, files = (
                job(batch_size=size, **UNDER_TEST),
                list(islice(cycle(paths), size * (8 if HAS_GPU else 1))),
            )
            timing = time_call(partial(pipeline, files), len(files), pipeline.device, rounds=2 if HAS_GPU else 1)
            print(f"{name}, batch {size}: {1000 / timing.median:.1f} photos a second, decoding included", flush=True)


def profile(paths: list[str], out: Path) -> None:
    batch = list(islice(cycle(paths), BATCH))
    for name, job in JOBS.items():
        pipeline = job(**UNDER_TEST)
        traffic = traffic_by_stage(pipeline, batch)
        traffic["all"] = sum(traffic.values(), Counter())
        times = time_stages(pipeline, [batch])
        print(f"{name}, batch {BATCH}: ms a photo; launches, syncs, uploads, downloads; MB written, MB down")
        for stage, own in traffic.items():
            counts = "".join(f"{own[key]:6}" for key in ("launches", "syncs", "uploads", "downloads"))
            spent = times.get(stage, sum(times.values()))
            print(f"  {stage:20}{spent:8.2f}{counts}{own['bytes written'] / 1e6:9.0f}{own['bytes down'] / 1e6:7.2f}")
    pipeline = TextReader(**UNDER_TEST)
    with torch.profiler.profile() as profiler:
        time_stages(pipeline, [batch])
    print(profiler.key_averages().table(f"self_{'device' if HAS_GPU else 'cpu'}_time_total", row_limit=15))
    profiler.export_chrome_trace(str(out / "read_trace.json"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("-o", "--out", type=Path, default=Path("bench"), help="where the trace goes")
    arguments, started, failed = parser.parse_args(), time.monotonic(), []
    arguments.out.mkdir(parents=True, exist_ok=True)
    print(describe_machine(), "" if HAS_GPU else "There is no GPU: the tensor forms on the CPU stand in.", sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        given = arguments.folder and list(map(str, islice(pictures_under(arguments.folder), BATCH)))
        paths = given or save_scenes(Path(folder), BATCH)
        for step in (cuda_tests, agreement_with_cpu, throughput, profile):
            print(f"\n== {step.__name__.replace('_', ' ')}, at {time.monotonic() - started:.0f} s", flush=True)
            try:
                if time.monotonic() - started > SECONDS:
                    raise TimeoutError("no time is left for this step")
                step(paths, arguments.out)
            except Exception:
                traceback.print_exc()
                failed.append(step.__name__)
    print(f"\nDone in {time.monotonic() - started:.0f} s. Failed: {', '.join(failed) or 'nothing'}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
