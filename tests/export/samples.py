from pathlib import Path

from gpu_textdet.results import Line, Page, Word, as_quad


def word(text, left=10, top=5, right=50, bottom=25):
    return Word(as_quad([(left, top), (right, top), (right, bottom), (left, bottom)]), 0.75, text)


def page(path, *lines):
    quads = [(words[0].quad[0], *words[-1].quad[1:3], words[0].quad[3]) for words in lines]
    return Page(path, 200, 100, tuple(Line(quad, 0.9, tuple(words)) for quad, words in zip(quads, lines, strict=True)))


def page_of_texts(path, texts):
    return page(path, *([word(text)] for text in texts))


def save_results(pages):
    Path("text.jsonl").write_text("".join(f"{page.to_json()}\n" for page in pages))


def files_here():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


TILTED = Word(as_quad([(100, 50), (140, 80), (134, 88), (94, 58)]), 0.5, "Café")
PAGES = [
    page("x/a.png", [word("NO"), word("EXIT", 60, 5, 120, 25)], [TILTED]),
    page("y/a.png", [word("Open")]),
    page("blank.png"),
]
FAILED = Page("bad.jpg", error="not an image")
UNREAD = page("y/a.png", [word(None)])

FORMULAS = ["=1+1", "+1", "-2", "@SUM(A1)", "'=1"]
AWKWARD = [*FORMULAS, "<b>", "</script><img src=x onerror=alert(1)>", "]]>&amp;", '"a"', "it's", "a,b;=1", "中文😀"]
CONTROLS = {"a\x00\x1b[0m": r"a\x00\x1b[0m", "a\r\nb": r"a\x0d\x0ab", "a\udcff\ud800\uffff": r"a\xff\ud800\uffff"}
TEXTS, SHOWN_TEXTS = [*AWKWARD, *CONTROLS], [*AWKWARD, *CONTROLS.values()]
ODD_NAME, SHOWN_ODD_NAME = "=<b>\"; bbox 1 '#%41\n\udcff.png", "=<b>\"; bbox 1 '#%41\\x0a\\xff.png"
