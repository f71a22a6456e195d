"""Any text or file name, made fit for a file that cannot hold every character."""

import re

_SURROGATES = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"[\s']*[=+\-@＝＋－＠]")


def encodable(text: str) -> str:
    r"""Text that UTF-8 can hold. A file name's undecodable byte is spelt out.

    >>> print(encodable("caf\udce9"))
    caf\xe9
    """
    return _SURROGATES.sub(spelt_out, text)


def printable(text: str) -> str:
    r"""Text that stays on one line, is legal in XML and cannot steer a terminal.

    >>> print(printable("a\nb\udcff"))
    a\x0ab\xff
    """
    return text if text.isprintable() else _UNPRINTABLE.sub(spelt_out, text)


def spelt_out(character: re.Match[str]) -> str:
    code = ord(character[0])
    if 0xDC80 <= code <= 0xDCFF:  # how Python holds an undecodable byte
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def spreadsheet_cell(text: str, guard: str = "'") -> str:
    """Put `guard` before what a spreadsheet would run as a formula.

    >>> spreadsheet_cell("=1+1"), spreadsheet_cell("1+1")
    ("'=1+1", '1+1')
    """
    return guard + text if _FORMULA.match(text) else text
