import pickle

import pytest

from gpu_textdet import InputError
from gpu_textdet.reading.spelling import Lexicon, read_word_list, restrict

WORDS = ["exit", "Café", "o'clock", "1,000"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "exit\nCafé\no'clock\n1,000"),
        ("a.txt", "\ufeffexit \r\n\r\n  Café\r\no'clock\r\n1,000\r\n"),
        ("a.txt", "# my words\nexit, Café,o'clock; 1,000\n"),
        ("a.csv", '"exit",\n"Café",\n"o\'clock",\n"1,000",\n,\n'),
        ("a.tsv", "exit\t90\nCafé\t7\no'clock\t3\n1,000\t1\n"),
        ("a.csv", 'exit,900\nCafé,7\no\'clock,3\n"1,000",1\n'),
        ("a.csv", 'My words\ncount;word;\n"90";"exit";\n7;Café;\n3;o\'clock;\n1E+00;1,000;\n'),
        ("en.dic", "4\nexit/SDG\nCafé/M\no'clock\n1,000\n"),
    ],
)
def test_word_lists_load_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_word_list(tmp_path / name) == WORDS


def test_numbers_that_are_words_are_not_taken_for_counts(tmp_path):
    (tmp_path / "rooms.txt").write_text("Room 101\nRoom 102\nGate 7\n")
    assert {"101", "102", "7"} <= set(read_word_list(tmp_path / "rooms.txt"))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\n\n", "no words"), ("exit".encode("utf-16"), "UTF-8"), (None, "no such")]
)
def test_an_unusable_list_names_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Lexicon(tmp_path / "words.txt")


@pytest.mark.parametrize(
    ("read", "loose", "strict"),
    [
        ("EXIT", "EXIT", "EXIT"),
        ("EXTT!", "EXIT!", "EXIT"),
        ("Ex1t", "Exit", "Exit"),
        ("Emergeney,", "Emergency,", "Emergency"),
        ("cart", "cart", "cart"),
        ("carx", "card", "card"),
        ("cat", "cat", ""),
        ("zebra", "zebra", ""),
        ("AB12CDF", "AB12CDF", ""),
        ("ABI2CDE", "AB12CDE", "AB12CDE"),
        ("4.98", "4.98", ""),
        ("10", "10", ""),
        ("exit5", "exit5", ""),
        ("card1", "card1", ""),
        ("AB12CD7", "AB12CD7", ""),
    ],
)
def test_only_close_words_are_corrected(read, loose, strict):
    words = ["exit", "emergency", "card", "cart", "AB12CDE", "4.99", "lo"]
    assert Lexicon(words).correct(read) == loose
    assert pickle.loads(pickle.dumps(Lexicon(words, strict=True))).correct(read) == strict


def test_an_allow_list_maps_look_alikes_and_drops_the_rest():
    assert [restrict(text, "0123456789.") for text in ("$4.5O", "SOLO", "No.12", "O")] == ["4.50", "", ".12", "0"]
