"""`gpu-textdet bench`."""

import json
import tempfile
from dataclasses import asdict
from itertools import islice, product
from pathlib import Path
from typing import Annotated

import typer

from gpu_textdet.cli.console import say
from gpu_textdet.errors import InputError


def bench(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="Photos to time. By default, generated megapixel scenes."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where bench.json and bench.png go.")
    ] = Path("bench"),
    method: Annotated[list[str] | None, typer.Option(metavar="M", help="By default combined. May be repeated.")] = None,
    reader: Annotated[
        list[str] | None, typer.Option(metavar="R", help="A reader, or none to only detect. By default none and line.")
    ] = None,
    device: Annotated[list[str] | None, typer.Option(metavar="D", help="By default cpu, and cuda if present.")] = None,
    batch_size: Annotated[
        list[int] | None, typer.Option(metavar="N", min=1, help="By default 1 on a CPU, and 1, 8 and 32 on a GPU.")
    ] = None,
    photos: Annotated[int, typer.Option(metavar="N", min=1, help="How many photos to use.")] = 8,
    rounds: Annotated[int, typer.Option(metavar="N", min=1, help="Timed rounds, after one to warm up.")] = 3,
    tensor_forms: Annotated[bool, typer.Option(help="Also time the GPU's tensor code on the CPU.")] = True,
    weights: Annotated[Path | None, typer.Option(metavar="DIR", help="In place of the shipped weights.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier bench.json.")] = False,
) -> None:
    """Time the CPU against the GPU, by method, batch size and stage, and check that they agree."""
    import torch

    from gpu_textdet.evaluation.bench_report import Row, plot, report
    from gpu_textdet.evaluation.timing import agreement, describe_machine, measure
    from gpu_textdet.io.listing import list_pictures
    from gpu_textdet.ops.devices import choose_device
    from gpu_textdet.pipeline import TextDetector, TextReader
    from gpu_textdet.training.synthetic.samples import save_scenes

    if not overwrite and any((output / name).exists() for name in ("bench.json", "bench.png")):
        raise InputError(f"{output} already has a benchmark; add --overwrite to replace it")
    if not device and not torch.cuda.is_available():
        say("There is no GPU, so only the CPU is timed")
    devices = [choose_device(name) for name in device or ["cpu", *["cuda"] * torch.cuda.is_available()]]
    forms = [
        (one, tensors)
        for one in devices
        for tensors in (False, True)
        if not tensors or (tensor_forms and one.type == "cpu")
    ]

    def build(method: str, reader: str, **settings: object) -> TextDetector:
        if reader == "none":
            return TextDetector(method, weights=weights, **settings)  # type: ignore[arg-type]
        return TextReader(method, reader=reader, weights=weights, **settings)  # type: ignore[arg-type]

    on_cpu = {job: build(*job, device="cpu") for job in product(method or ["combined"], reader or ["none", "line"])}
    output.mkdir(parents=True, exist_ok=True)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        paths = list(map(str, islice(list_pictures(inputs), photos))) if inputs else save_scenes(Path(folder), photos)
        for job, reference in on_cpu.items():
            expected = reference(paths)
            if failed := next((page for page in expected if page.error), None):
                raise InputError(f"{failed.path}: {failed.error}")
            name = f"detect {job[0]}" if job[1] == "none" else f"read {job[0]} {job[1]}"
            for one, tensors in forms:
                for size in batch_size or ([1, 8, 32] if one.type == "cuda" else [1]):
                    pipeline = build(*job, device=one, batch_size=size, tensor_forms=tensors)
                    where = f"{one}, tensor forms" if tensors else str(one)
                    rows.append(
                        Row(where, name, size, measure(pipeline, paths, rounds), agreement(expected, pipeline(paths)))
                    )
                    say(f"Timed {rows[-1].name}")
    machine = describe_machine()
    print(", ".join(f"{key} {value}" for key, value in machine.items()), report(rows), sep="\n\n")
    record = {"version": 1, "machine": machine, "photos": len(paths), "rounds": rounds, "rows": list(map(asdict, rows))}
    (output / "bench.json").write_text(json.dumps(record, indent=1))
    plot(rows).save(output / "bench.png")
    say(f"Saved bench.json and bench.png in {output}")
