"""The options that several commands share."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpu_textdet.cli.console import say
from gpu_textdet.cli.startup import prepare

if TYPE_CHECKING:
    from gpu_textdet.pipeline import TextDetector

AUTOMATIC_DEVICE = "auto"
_detector_option = partial(typer.Option, rich_help_panel="Detector")
_reader_option = partial(typer.Option, rich_help_panel="Reader")

Device = Annotated[str, _detector_option(metavar="D", help="cpu, cuda, cuda:N, or auto: a GPU if there is one.")]
LabelsAsShown = Annotated[
    bool, typer.Option("--labels-as-shown", help="The labels were made after EXIF rotation, not before.")
]


@dataclass(frozen=True)
class DetectorOptions:
    """`TextDetector`'s settings. None leaves one at its default."""

    method: Annotated[
        str | None,
        _detector_option(metavar="M", help="combined (the default), components, windows, hybrid or levels."),
    ] = None
    device: Device = AUTOMATIC_DEVICE
    batch_size: Annotated[
        int | None,
        _detector_option(metavar="N", min=1, help="Pictures in a batch. By default it suits the device."),
    ] = None
    weights: Annotated[
        Path | None,
        _detector_option(metavar="DIR", help="Weights made by `train` or `teach`, in place of the shipped ones."),
    ] = None
    min_text_height: Annotated[
        float | None,
        _detector_option(
            metavar="PX",
            help="The smallest text to look for. By default it follows the picture's short side.",
        ),
    ] = None
    min_score: Annotated[
        float | None,
        _detector_option(metavar="P", help="The least score of a word, by default 0.5. Lower finds more."),
    ] = None
    sideways: Annotated[
        bool, _detector_option("--sideways", help="Also find text turned by 90°, 180° or 270°, at four times the work.")
    ] = False
    tensor_forms: Annotated[
        bool,
        _detector_option("--tensor-forms", help="On a CPU, run the GPU's tensor code, not compiled kernels."),
    ] = False


@dataclass(frozen=True)
class ReaderOptions:
    """`TextReader`'s own settings. None leaves one at its default."""

    reader: Annotated[str | None, _reader_option(metavar="R", help="line (the default), emd or emd-exact.")] = None
    lexicon: Annotated[
        Path | None, _reader_option(metavar="FILE", help="Correct words that are close to one listed here.")
    ] = None
    strict: Annotated[bool, _reader_option("--strict", help="With --lexicon, return listed words only.")] = False
    allow: Annotated[
        str | None, _reader_option(metavar="CHARS", help="The only characters to return, such as 0123456789.")
    ] = None


def pipeline_factory(detector: DetectorOptions, reader: ReaderOptions | None = None) -> Callable[..., "TextDetector"]:
    """A picklable call that builds the detector or reader. It takes `device=` to override the options'."""
    prepare()
    from gpu_textdet.pipeline import TextDetector, TextReader

    given: dict[str, Any] = asdict(detector) | (asdict(reader) if reader else {})
    settings = {name: value for name, value in given.items() if value is not None}
    return partial(TextReader if reader else TextDetector, **settings)


def make_pipeline(detector: DetectorOptions, reader: ReaderOptions | None = None) -> "TextDetector":
    pipeline = pipeline_factory(detector, reader)()
    if detector.device == AUTOMATIC_DEVICE:
        say(f"Running on {pipeline.device} (chosen automatically)")
    return pipeline
