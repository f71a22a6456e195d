"""Accuracy and speed beside PP-OCR, on the same photos and cores, decoding included.

    python -m benchmarks.against_peer LABELLED_FOLDER [--only detect read] [--rounds 3]

Each system runs in a process of its own, so that its peak memory is its own. It needs the `peer` extra.
"""

import argparse
import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from gpu_textdet.evaluation.labels import read_labelled
from gpu_textdet.evaluation.pages import detect_pages
from gpu_textdet.evaluation.rules import score_pages

SYSTEMS: dict[str, dict[str, Any]] = {
    "PP-OCR detector": {"peer": True, "read": False, "fast": False},
    "PP-OCR detector, fast": {"peer": True, "read": False, "fast": True},
    "detect": {},
    **{f"detect --method {method}": {"method": method} for method in ("components", "windows", "hybrid", "levels")},
    "PP-OCR detector and reader": {"peer": True, "read": True, "fast": False},
    "PP-OCR detector and reader, fast": {"peer": True, "read": True, "fast": True},
    "read": {"reader": "line"},
    **{f"read --reader {reader}": {"reader": reader} for reader in ("emd", "emd-exact")},
    **{f"read --method levels --reader {r}": {"method": "levels", "reader": r} for r in ("emd", "emd-exact")},
}


def measure(name: str, folder: Path, rounds: int, threads: int) -> str:
    settings, photos = dict(SYSTEMS[name]), read_labelled(folder)
    if settings.pop("peer", False):
        from benchmarks.peer import PpOcr

        system: Any = PpOcr(threads=threads, **settings)
    else:
        from gpu_textdet import TextDetector, TextReader

        system = (TextReader if "reader" in settings else TextDetector)(device="cpu", **settings)
    list(detect_pages(system.stream, photos[:12]))
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        pages = list(detect_pages(system.stream, photos))
        times.append((time.perf_counter() - started) / len(photos) * 1000)
    scores = score_pages(photos, pages)
    first, second = scores["icdar2013"], scores["icdar2003"]
    figures = [first.recall, first.precision, first.f, second.recall, second.precision, scores["iou"].f]
    cells = [f"{figure:.1f}" for figure in figures] + [
        f"{scores['words_read'].f:.1f}" if "words_read" in scores else ""
    ]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    cells += [f"{statistics.median(times):.1f}", f"{max(times) - min(times):.1f}", str(megabytes)]
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=SYSTEMS, default=SYSTEMS, metavar="SYSTEM")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    from gpu_textdet.evaluation.timing import describe_machine

    machine = describe_machine()
    print(machine, end="\n\n")
    columns = "System, R, P, F, 2003 R, 2003 P, IoU F, Words read F, ms a photo, Spread, Peak MB".split(", ")  # noqa: SIM905
    print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    for name in arguments.only:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(
                process.submit(measure, name, arguments.folder, arguments.rounds, machine["threads"]).result(),
                flush=True,
            )


if __name__ == "__main__":
    main()
