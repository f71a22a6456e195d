"""Word frequencies from the labels and word lists of a corpus."""

from collections import Counter, defaultdict

from gpu_textdet.models.word_frequencies import WordFrequencies
from gpu_textdet.results import plain
from gpu_textdet.training.run import Run

_FEWEST = 4000  # a word of a tiny list is no commoner than one of a list this long


def count_words(run: Run) -> WordFrequencies:
    """Each list counts for as much as all labels, so a word of a short list counts for more."""
    labels = [text for example in run.examples if example.kind == "words" for text in example.texts]
    sources = [labels + [crop.text for crop in run.material.words], *run.material.vocabularies]
    shares: dict[str, float] = defaultdict(float)
    for words in sources:
        counts = Counter(word for word in map(plain, words) if word.isalpha() and len(word) > 1)
        total = max(counts.total(), _FEWEST) * len(sources)
        for word, count in counts.items():
            shares[word] += count / total
    return WordFrequencies.of(shares).to(run.device)
