"""How common English words are, which helps to choose among unsure readings."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from gpu_textdet.models.store import StoredModule
from gpu_textdet.results import plain


def word_keys(words: Sequence[str]) -> list[int]:
    return [zlib.crc32(plain(word).encode()) >> 1 for word in words]


class WordFrequencies(StoredModule):
    """Maps (N,) int32 `word_keys` to each word's share of all words, or 0 if it is unknown."""

    NAME = "word_frequencies"
    FEATURES: ClassVar[dict[str, Any]] = {"key": "CRC-32 of the lower-case letters and digits, halved"}
    keys: Tensor
    shares: Tensor

    def __init__(self, words: int = 0) -> None:
        super().__init__(words=words)
        # The last key is above all others, so that every search lands on one.
        self.register_buffer("keys", torch.full((words + 1,), torch.iinfo(torch.int32).max, dtype=torch.int32))
        self.register_buffer("shares", torch.zeros(words + 1))

    @classmethod
    def of(cls, shares: Mapping[str, float]) -> "WordFrequencies":
        table = cls(len(shares))
        table.keys[:-1], order = torch.tensor(word_keys(list(shares)), dtype=torch.int32).sort(stable=True)
        table.shares[:-1] = torch.tensor(list(shares.values()))[order]
        return table.eval()

    def forward(self, keys: Tensor) -> Tensor:
        place = torch.searchsorted(self.keys, keys)
        return self.shares[place] * (self.keys[place] == keys)
