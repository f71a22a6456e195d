"""The commands that need the real models, run as a user would."""

import json
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

from gpu_textdet import TextReader, load_model
from gpu_textdet.cli.main import app
from gpu_textdet.models.bundle import MODEL_TYPES
from gpu_textdet.training.synthetic import installed_fonts
from tests.pictures import sign


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs beside `photos/`, which has two labelled signs, and `fonts/`, which has one font."""
    monkeypatch.chdir(tmp_path)
    for folder in ("photos", "fonts"):
        Path(folder).mkdir()
    Path("fonts/plain.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    for name, lines in {"a": ("NO PARKING", "fire exit 24"), "b": ("Library", "open daily")}.items():
        image, words = sign(lines)
        image.save(f"photos/{name}.png")
        Path(f"photos/gt_{name}.txt").write_text("\n".join(f'{x}, {y}, {r}, {b}, "{t}"' for t, (x, y, r, b) in words))
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_read_writes_the_text(command):
    result = command("read photos/b.png --device cpu")
    assert [line["text"] for line in json.loads(result.stdout)["lines"]] == ["Library", "open daily"]


def test_eval_names_the_stage_that_lost_a_word(command):
    Path("photos/gt_b.txt").write_text('200, 150, 300, 180, "ghost"')
    found = json.loads(command("eval photos --read --losses --json --device cpu").stdout)
    assert found["missed"] == {"no candidate": 1} and found["false"] == {"components": 3}
    assert found["words_read"]["recall"] == pytest.approx(500 / 6)


def test_bench_prints_a_table_and_saves_its_files(command):
    result = command("bench photos --reader none --rounds 1 --photos 1 --device cpu -o out")
    rows = json.loads(Path("out/bench.json").read_text())["rows"]
    assert [(row["device"], row["agreement"]) for row in rows] == [("cpu", 1), ("cpu, tensor forms", 1)]
    assert "word finder" in rows[0]["measured"]["stages"] and "All results agree" in result.stdout
    assert Image.open("out/bench.png").width > 600
    assert "add --overwrite" in command("bench -o out").stderr


def test_train_rebuilds_every_model_and_the_result_runs(command):
    line = "train -o own --photos photos --fonts fonts --scenes 6 --effort 0.0002 --device cpu"
    assert command(line).exit_code == 0
    assert {path.name for path in Path("own").iterdir()} == {f"{name}.safetensors" for name in MODEL_TYPES}
    assert load_model("word_finder", "own").provenance["data"]["photos"] == [["photos", 2]]
    for method, reader in (("hybrid", "line"), ("levels", "emd-exact")):
        assert command(f"read photos/a.png --weights own --method {method} --reader {reader}").exit_code == 0
    assert "add --overwrite" in command(line).stderr


def test_a_symbol_is_taught_from_a_crop(command):
    def with_triangle(image, x, y, side):
        ImageDraw.Draw(image).polygon(
            [(x, y), (x + side, y), (x + side / 2, y + side)], outline="black", width=side // 7
        )
        return image

    Path("symbols").mkdir()
    with_triangle(Image.new("RGB", (60, 60), "white"), 5, 5, 50).save("symbols/a.png")
    Path("symbols/labels.csv").write_text("file,text\na.png,∇\n", encoding="utf-8")
    assert command("teach -o own --crops symbols").exit_code == 0
    image, words = sign(["HEAT"])
    page = TextReader(weights="own", device="cpu")(with_triangle(image, words[0][1][2] + 3, words[0][1][1], 28))[0]
    assert [word.text for word in page.words] == ["HEAT∇"]


def test_an_alphabet_is_taught_from_a_font(command):
    font = next((path for path in installed_fonts() if path.name == "DejaVuSans.ttf"), None)
    if font is None:
        pytest.skip("needs the DejaVu Sans font")
    assert command(f"teach -o greek --font {font} --characters ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ").exit_code == 0
    page = TextReader(weights="greek", device="cpu")(sign(["ΕΞΟΔΟΣ", "EXIT FREE"], font=font)[0])[0]
    assert page.lines[0].text == "ΕΞΟΔΟΣ" and page.words[-1].text == "FREE"
    assert command(f"teach -o russian --alone --font {font} --characters ВЫХОДЬМЛ").exit_code == 0
    assert (
        TextReader(weights="russian", device="cpu")(sign(["ВЫХОД МЫЛО"], font=font)[0])[0].lines[0].text == "ВЫХОД МЫЛО"
    )
    assert "right to left" in command(f"teach -o hebrew --font {font} --characters שלום").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("teach -o x", "name a font"),
        ("teach -o x --font fonts/plain.ttf --characters 字", "no font has 字"),
        ("teach -o x --font photos/a.png --characters a", "not a TrueType"),
        ("teach -o x --crops photos", "labels.csv"),
        ("train -o x --only reader", "unknown model"),
        ("train -o x --scenes 0 --fonts fonts", "no text to learn from"),
    ],
)
def test_bad_arguments_name_the_cause(command, arguments, cause):
    result = command(arguments)
    assert result.exit_code == 2 and cause in result.stderr
