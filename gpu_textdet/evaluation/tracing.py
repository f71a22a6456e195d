"""What each stage made of one picture, as boxes and as drawings."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from PIL import Image, ImageDraw, ImageOps

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.resolution import working_size
from gpu_textdet.errors import InputError
from gpu_textdet.io.decode import Source
from gpu_textdet.io.drawing import RED, draw_page, draw_quads
from gpu_textdet.pipeline import TextDetector
from gpu_textdet.results import Page, as_quad


def trace_stages(pipeline: TextDetector, source: Source) -> tuple[Page, dict[str, Boxes]]:
    """A picture's page, and the boxes that each stage passed on, in the page's pixels."""
    if pipeline.sideways:
        raise InputError("stages cannot be traced with sideways text")
    seen: dict[str, list[Boxes]] = defaultdict(list)

    def keep(stage: str, boxes: Callable[[], Boxes] | None) -> None:
        if boxes is not None:
            found = boxes()
            seen[stage].append(Boxes(found.image, found.centre, found.size, found.angle, found.score))

    (page,) = pipeline.watch([source], keep)
    scale = page.width / working_size(page.width, page.height, pipeline.min_text_height)[0]
    stages = {stage: Boxes.concatenate(parts) for stage, parts in seen.items()}
    return page, {stage: replace(b, centre=b.centre * scale, size=b.size * scale) for stage, b in stages.items()}


def draw_stages(pipeline: TextDetector, source: Source) -> dict[str, Image.Image]:
    """The picture with each stage's boxes on it, in the order of the stages, and last with the result."""
    page, stages = trace_stages(pipeline, source)
    drawings = {stage: draw_quads(source, {RED: list(map(as_quad, boxes.quads))}) for stage, boxes in stages.items()}
    return drawings | {"result": draw_page(source, page)}


def contact_sheet(drawings: Mapping[str, Image.Image], columns: int = 2, width: int = 480) -> Image.Image:
    """Drawings of one picture side by side, each under its name."""
    from torchvision.transforms.v2.functional import pil_to_tensor, to_pil_image  # late: it takes a second
    from torchvision.utils import make_grid

    tiles = []
    for name, drawing in drawings.items():
        tile = ImageOps.expand(ImageOps.scale(drawing, width / drawing.width), (0, 26, 0, 0), "white")
        ImageDraw.Draw(tile).text((4, 3), name, "black", font_size=17)
        tiles.append(pil_to_tensor(tile))
    return to_pil_image(make_grid(tiles, columns, padding=6, pad_value=255))
