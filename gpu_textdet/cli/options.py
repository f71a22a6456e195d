"""The detector's options, which several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpu_textdet.cli.console import say

if TYPE_CHECKING:
    from gpu_textdet.pipeline import TextDetector

DEFAULT_METHOD = "combined"
AUTOMATIC_DEVICE = "auto"


def _detector_option(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Detector", **settings)


Method = Annotated[str, _detector_option(metavar="M", help="combined (the most accurate) or components.")]
Device = Annotated[
    str, _detector_option(metavar="D", help="cpu, cuda, cuda:N, or auto: a GPU if there is one.")
]
BatchSize = Annotated[
    int | None,
    _detector_option(metavar="N", min=1, help="Pictures in a batch. By default it suits the device."),
]
Weights = Annotated[
    Path | None,
    _detector_option(metavar="DIR", help="Weights made by `train`, in place of the shipped ones."),
]
MinTextHeight = Annotated[
    float | None,
    _detector_option(
        metavar="PX", help="The smallest text to look for. By default it follows the picture's short side."
    ),
]
TensorForms = Annotated[
    bool,
    _detector_option("--tensor-forms", help="On a CPU, run the GPU's tensor code, not compiled kernels."),
]
LabelsAsShown = Annotated[
    bool, typer.Option("--labels-as-shown", help="The labels were made after EXIF rotation, not before.")
]


def make_detector(
    method: str,
    device: str,
    batch_size: int | None,
    weights: Path | None,
    min_text_height: float | None,
    tensor_forms: bool,
) -> "TextDetector":
    from gpu_textdet.pipeline import TextDetector

    detector = TextDetector(
        method,
        device=device,
        batch_size=batch_size,
        weights=weights,
        min_text_height=min_text_height,
        tensor_forms=tensor_forms,
    )
    if device == AUTOMATIC_DEVICE:
        say(f"Running on {detector.device} (chosen automatically)")
    return detector
