"""Four checks of long jobs, with the real pipeline on the CPU.

    python benchmarks/long_jobs.py [FOLDER] [--only steady names kills ray]

The pictures are those of FOLDER, shrunk to `--side` pixels and used in turn, or generated signs. The exit status is 1
if a check misses its mark. Run it on idle cores: two of the marks compare speeds.
"""

import argparse
import json
import os
import platform
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count, islice
from pathlib import Path

import psutil
import torch
from PIL import Image, ImageDraw

from gpu_textdet import Page, TextDetector
from gpu_textdet.io.decode import UnreadablePicture, load_picture
from gpu_textdet.io.listing import pictures_under
from gpu_textdet.io.workers import map_ahead, worker_pool
from gpu_textdet.jobs import RayCluster, run_job
from gpu_textdet.jobs.ray_connection import connected_ray
from gpu_textdet.jobs.records import record_line, settings_digest

ORIGINALS = 50
LINKS_A_FILE = 30_000  # ext4 allows 65,000
MEBIBYTE = 2**20
Verdict = tuple[str, bool]


def main() -> None:
    checks = {"steady": steady, "names": names, "kills": kills, "ray": two_actors}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    for name, default, meaning in [
        ("side", 160, "the pictures' long side"),
        ("pictures", 10_000, "pictures in the steady job"),
        ("names", 1_000_000, "names in the flat folder"),
        ("kills", 20, "times that a job is killed"),
        ("ray-pictures", 3_000, "pictures in the Ray job"),
    ]:
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} (default {default})")
    options = parser.parse_args()
    print(f"{platform.machine()}, {torch.get_num_threads()} threads, torch {torch.__version__}, {options.side} px")
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        originals = make_originals(Path(scratch), options.folder, options.side)
        detector = TextDetector(device="cpu")
        detector(originals)  # compiles the kernels
        for name in options.only:
            (place := Path(scratch, name)).mkdir()
            began = time.monotonic()
            for finding, is_met in checks[name](place, originals, detector, options):
                print(f"{name:<7}{'ok' if is_met else 'MISSED':<8}{finding}", flush=True)
                all_met &= is_met
            print(f"{name:<15}took {time.monotonic() - began:.0f} s", flush=True)
    sys.exit(not all_met)


def steady(
    place: Path, originals: list[Path], detector: TextDetector, options: argparse.Namespace
) -> Iterator[Verdict]:
    """The bare pipeline runs on a tenth of the pictures before the job, and on another after it."""
    paths = fill(place / "in", originals, options.pictures, bad_every=100)
    early, written, memory = min(500, len(paths) // 2), count(1), []

    def note_memory(page: Page) -> None:
        number = next(written)
        if any(end - early // 5 < number <= end for end in (early, len(paths))):
            memory.append(psutil.Process().memory_info().rss / MEBIBYTE)

    sample = max(len(originals), len(paths) // 10)
    bare_seconds = time_bare(detector, paths[:sample])
    began = time.monotonic()
    summary = run_job(detector, place / "in", place / "out.jsonl", on_page=note_memory)
    rate = len(paths) / (time.monotonic() - began)
    bare_rate = 2 * sample / (bare_seconds + time_bare(detector, paths[-sample:]))
    records = list(map(json.loads, lines_of(place / "out.jsonl")))
    failed = {record["path"] for record in records if "error" in record}
    is_whole = sorted(record["path"] for record in records) == paths and failed == set(paths[99::100])
    yield f"{len(records)} records of {len(paths)} files, {len(failed)} errors, {summary.words} words", is_whole
    before, after = (sum(half) / len(half) for half in (memory[: early // 5], memory[early // 5 :]))
    yield f"resident memory {before:.0f} MiB at {early}, {after:.0f} MiB at the end", after <= 1.1 * before
    yield f"{rate:.1f} pictures/s, bare pipeline {bare_rate:.1f} ({rate / bare_rate:.0%})", rate >= 0.9 * bare_rate


def names(place: Path, originals: list[Path], detector: TextDetector, options: argparse.Namespace) -> Iterator[Verdict]:
    """Times are those of the command, start-up included. The output to resume is made of copies of real records."""
    paths = fill(place / "in", originals, options.names)
    output = place / "out.jsonl"
    began, job = time.monotonic(), start(place / "in", output)
    wait_for_growth(job, output, 0)
    first_seconds, fresh_memory = time.monotonic() - began, psutil.Process(job.pid).memory_info().rss / MEBIBYTE
    job.kill()
    job.wait()
    yield f"first of {len(paths)} names after {first_seconds:.1f} s, in {fresh_memory:.0f} MiB", first_seconds < 15
    digest = settings_digest(detector.settings)
    ends = [record_line(page, digest).partition(b'", ')[2] for page in detector(originals)]
    with output.open("wb") as file:
        file.writelines(
            b'{"path": %b, %b' % (json.dumps(path).encode(), ends[number % len(ends)])
            for number, path in enumerate(paths[:-10])
        )
    size, began, job, peak = output.stat().st_size / MEBIBYTE, time.monotonic(), start(place / "in", output), 0.0
    while job.poll() is None:
        peak = max(peak, psutil.Process(job.pid).memory_info().rss / MEBIBYTE)
        time.sleep(0.05)
    seconds = time.monotonic() - began
    with output.open("rb") as file:
        is_whole = sum(1 for _ in file) == len(paths) and job.returncode == 0
    finding = f"resumed {size:.0f} MiB of records and did the last 10 in {seconds:.1f} s, in {peak:.0f} MiB"
    yield finding, is_whole and seconds < 15 + 50e-6 * len(paths) and peak < 1.25 * fresh_memory


def kills(place: Path, originals: list[Path], detector: TextDetector, options: argparse.Namespace) -> Iterator[Verdict]:
    """Each signal comes a random time after the run's first record, so that it finds the job at work."""
    rate = len(originals) / time_bare(detector, list(map(str, originals)))
    fill(place / "in", originals, round(options.kills * (20 + 0.3 * rate)), bad_every=100)
    output, dice, hits, lost = place / "out.jsonl", random.Random(0), 0, 0
    for _ in range(options.kills):
        size = output.stat().st_size if output.exists() else 0
        job = start(place / "in", output)
        wait_for_growth(job, output, size)
        time.sleep(dice.uniform(0, 0.2))
        finished = output.read_bytes().rpartition(b"\n")[0]
        job.send_signal(dice.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
        hits += job.wait() not in (0, 1, 2)
        lost += not output.read_bytes().startswith(finished)
    start(place / "in", output).wait()
    run_job(detector, place / "in", place / "alone.jsonl")
    is_same = output.read_bytes() == (place / "alone.jsonl").read_bytes()
    finding = (
        f"killed {hits} times; {len(lines_of(output))} records, {'the same as' if is_same else 'UNLIKE'} one run's"
    )
    yield finding, is_same and hits == options.kills and not lost


def two_actors(
    place: Path, originals: list[Path], detector: TextDetector, options: argparse.Namespace
) -> Iterator[Verdict]:
    """Start-up is left out of both by timing the last three quarters of the records."""
    fill(place / "in", originals, options.ray_pictures, bad_every=100)

    def rate_of(pipeline: TextDetector | RayCluster, output: Path) -> float:
        times: list[float] = []
        run_job(pipeline, place / "in", output, on_page=lambda page: times.append(time.monotonic()))
        return (len(times) - 1 - len(times) // 4) / (times[-1] - times[len(times) // 4])

    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    local = rate_of(detector, place / "local.jsonl")
    torch.set_num_threads(threads)
    with connected_ray(num_cpus=2, num_gpus=0):
        spread = rate_of(RayCluster(partial(TextDetector)), place / "ray.jsonl")
    is_same = sorted(lines_of(place / "ray.jsonl")) == sorted(lines_of(place / "local.jsonl"))
    yield f"records {'the same as' if is_same else 'UNLIKE'} the local engine's", is_same
    yield f"{spread:.1f} pictures/s, local engine {local:.1f} ({spread / local:.0%})", spread >= 0.8 * local


def make_originals(scratch: Path, folder: Path | None, side: int) -> list[Path]:
    if folder:
        images = islice(readable_pictures(folder), ORIGINALS)
    else:
        images = (make_sign(random.Random(number), side) for number in range(ORIGINALS))
    paths = []
    for number, image in enumerate(images):
        image.thumbnail((side, side))
        paths.append(scratch / f"{number}.jpg")
        image.save(paths[-1], quality=90)
    return paths or sys.exit(f"{folder}: no pictures in this folder")


def readable_pictures(folder: Path) -> Iterator[Image.Image]:
    for path in pictures_under(folder):
        with suppress(UnreadablePicture):
            yield Image.fromarray(load_picture(path).pixels)


def make_sign(dice: random.Random, side: int) -> Image.Image:
    sign = Image.new("RGB", (side, side * 3 // 4), tuple(dice.randrange(150, 256) for _ in range(3)))
    text = f"{dice.choice(['EXIT', 'Gate', 'Platform', 'NO ENTRY'])} {dice.randrange(100)}"
    ImageDraw.Draw(sign).text((side / 20, dice.uniform(0.1, 0.5) * side), text, fill="black", font_size=side // 8)
    return sign


def fill(folder: Path, originals: list[Path], size: int, bad_every: int | None = None) -> list[str]:
    """A flat folder of hard links. A bad file is empty, cut off or no picture."""
    folder.mkdir()
    paths = [f"{folder}/{number:08}.jpg" for number in range(size)]
    photo, targets = originals[0].read_bytes(), {}
    for number, path in enumerate(paths):
        turn, which = divmod(number, len(originals))
        if bad_every and (number + 1) % bad_every == 0:
            Path(path).write_bytes([b"", photo[: len(photo) // 2], b"<html>"][number // bad_every % 3])
        elif turn % LINKS_A_FILE == 0 or which not in targets:
            targets[which] = shutil.copy(originals[which], path)
        else:
            os.link(targets[which], path)
    return paths


def time_bare(detector: TextDetector, paths: list[str]) -> float:
    """Decoding and computing on every core, with no listing, batching, recovery or writing."""

    def work(path: str) -> object:
        photo = detector._load(path)
        return photo.pixels is None or detector._pages([photo])

    with worker_pool() as (pool, cores):
        began = time.monotonic()
        deque(map_ahead(pool, work, paths, 8 * cores), maxlen=0)
        return time.monotonic() - began


def start(folder: Path, output: Path) -> subprocess.Popen[bytes]:
    program = [sys.executable, "-c", "from gpu_textdet.cli.main import app; app()"]
    return subprocess.Popen([*program, "detect", folder, "-o", output, "--device", "cpu"], stderr=subprocess.DEVNULL)


def wait_for_growth(job: subprocess.Popen[bytes], output: Path, size: int) -> None:
    while not (output.exists() and output.stat().st_size > size):
        if job.poll() is not None:
            sys.exit(f"the job ended with status {job.returncode} and no new record")
        time.sleep(0.01)


def lines_of(output: Path) -> list[bytes]:
    return output.read_bytes().splitlines()


if __name__ == "__main__":
    main()
