"""Benchmark results as a table and as a plot."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

from gpu_textdet.evaluation.timing import Measurement

_COLOURS = {"cpu": "#3070c0", "cpu, tensor forms": "#90b4e0"}
_GPU_COLOUR = "#40a050"


@dataclass(frozen=True)
class Row:
    device: str
    job: str
    batch_size: int
    measured: Measurement
    agreement: float
    """The share of words that are as on the CPU's kernels."""

    @property
    def name(self) -> str:
        return f"{self.job}; {self.device}; batch {self.batch_size}"


def report(rows: Sequence[Row]) -> str:
    width = max(len(row.name) for row in rows)
    heads = ("photos/s", "from files", "decoded", "on device", "latency", "peak MB", "agree")
    lines = ["Times are ms a photo: the median, and the spread of the rounds.", "", _line("", heads, width)]
    for row in rows:
        own = row.measured
        times = [f"{t.median:.1f} ±{t.spread:.1f}" for t in (own.from_files, own.decoded, own.on_device, own.latency)]
        cells = [f"{1000 / own.from_files.median:.1f}", *times, f"{own.peak_megabytes:.0f}", f"{row.agreement:.1%}"]
        lines.append(_line(row.name, cells, width))
    lines += ["", "By stage, in ms a photo, one batch at a time:"]
    lines += [
        f"{row.name}: {', '.join(f'{stage} {ms:.1f}' for stage, ms in row.measured.stages.items())}" for row in rows
    ]
    differing = [row.name for row in rows if row.agreement < 1]
    lines += ["", f"Results differ from the CPU's in: {' | '.join(differing)}" if differing else "All results agree."]
    return "\n".join(lines)


def plot(rows: Sequence[Row]) -> Image.Image:
    font, rates = ImageFont.load_default(16), [1000 / row.measured.from_files.median for row in rows]
    left = 30 + max(font.getlength(row.name) for row in rows)
    image = Image.new("RGB", (int(left) + 600, 60 + 32 * len(rows)), "white")
    pen = ImageDraw.Draw(image)
    pen.text((left, 14), "Photos a second, from files", "black", font)
    for place, (row, rate) in enumerate(zip(rows, rates, strict=True)):
        y, end = 62 + 32 * place, left + 520 * rate / max(rates)
        pen.text((left - 10, y), row.name, "black", font, anchor="rm")
        pen.rectangle((left, y - 11, end, y + 11), _COLOURS.get(row.device, _GPU_COLOUR))
        pen.text((end + 8, y), f"{rate:.1f}", "black", font, anchor="lm")
    return image


def _line(name: str, cells: Sequence[str], width: int) -> str:
    return name.ljust(width) + "".join(cell.rjust(14) for cell in cells)
