import numpy as np
import pytest
import torch
import torch.nn.functional as F

from gpu_textdet.models.line_reader import ALPHABET
from gpu_textdet.models.word_frequencies import WordFrequencies, word_keys
from gpu_textdet.reading.decoding import decode_frames


def odds_of(frames):
    """A frame is a character, "~" for blank, or a dict of both."""
    odds = np.zeros((len(frames), len(ALPHABET) + 1))
    for row, frame in zip(odds, frames, strict=True):
        for letter, chance in (frame if isinstance(frame, dict) else {frame: 1}).items():
            row[0 if letter == "~" else ALPHABET.index(letter) + 1] = chance
    return odds


def decode(frames, known=()):
    odds, classes = torch.from_numpy(odds_of(frames)).topk(5)
    return decode_frames(
        classes.numpy(), odds.numpy(), np.zeros(len(frames), int), lambda texts: 1 + 999 * np.isin(texts, known)
    )


def test_repeats_merge_and_spaces_part_words():
    tokens = decode("~aal~l~ ~~ 4.5~")
    assert tokens.text.tolist() == ["all", "4.5"] and tokens.signs.tolist() == [3, 2]
    assert tokens.first.tolist() == [1, 11] and tokens.last.tolist() == [5, 13]
    assert not len(decode("~~ ~"))


def test_sureness_is_the_ctc_probability():
    frames = ["a", {"~": 0.6, "b": 0.4}, {"~": 0.55, "b": 0.4, "c": 0.05}, "~", "d"]
    tokens, log_odds = decode(frames), torch.from_numpy(odds_of(frames) + 1e-30).log()
    labels = torch.tensor([ALPHABET.index(letter) + 1 for letter in "abd"])
    assert tokens.text.tolist() == ["abd"]  # though the best path says "ad"
    assert tokens.sureness[0] == pytest.approx((-F.ctc_loss(log_odds, labels, (5,), (3,), reduction="sum")).exp())


def test_a_known_word_wins_only_over_an_unsure_reading():
    assert decode(["c", {"o": 0.7, "a": 0.3}, "r"], ["car"]).text.tolist() == ["car"]
    assert decode(["c", {"4": 0.98, "a": 0.02}, "r"], ["car"]).text.tolist() == ["c4r"]


def test_a_doubtful_case_follows_the_word_and_a_sure_one_stays():
    unsure = {"S": 0.7, "s": 0.3}
    assert decode([unsure, "~", "a", "~", unsure, "~", "h", " ", "i", "~", "P", "~", "a", "~", "d"]).text.tolist() == [
        "Sash",
        "iPad",
    ]


def test_a_code_is_never_rewritten_as_a_word():
    assert decode(["B", {"4": 0.6, "A": 0.4}, "D"], ["BAD"]).text.tolist() == ["B4D"]


def test_frequencies_ignore_case_and_punctuation(device):
    table = WordFrequencies.of({"exit": 0.75, "door": 0.25}).to(device)
    keys = torch.tensor(word_keys(["EXIT!", "Door", "dor"]), dtype=torch.int32, device=device)
    assert table(keys).tolist() == [0.75, 0.25, 0]
