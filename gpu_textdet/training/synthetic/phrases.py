"""What the text says."""

import re
import string
from collections.abc import Callable, Sequence

from gpu_textdet.training.synthetic.dice import Dice

_FUNCTION_WORDS = "the of and to in a for on at by is no or it we all you & I be up as if our not"
_SIGN_WORDS = """exit fire door keep clear please parking private road street open closed sale office house
centre danger warning entrance library coffee market station hotel university computer science guide quality
fresh original water only way push pull stop welcome information emergency service building zone major next"""
_ONSETS = (*"bcdfghjklmnprstvwyz", "", "st", "ch", "th", "br", "pl", "qu", "gr", "sh")
_VOWELS = (*"aaeeiioouy", "ea", "oo", "ou")
_CODAS = (*"nrstlmdxg", "", "", "", "", "ng", "ll", "ck", "ff")
# A hash is a digit, a caret a capital and a star a word.
_PATTERNS = """# # ## ## ### ### #### 19## 20## ^ ^ ^# ##^ ^^## #.## $#.## $## $#.## ##% ##p #:## ##:## #am
0#### ###-#### (0###) ##/##/## ^^-### #^^ ###g ##ml No.# #-## ^.^. ^^^ www.*.com *.co.uk *@*.org *-* *'s"""
_PUNCTUATION = ("{}.", "{}.", "{},", "{},", "{}:", "{}!", "{}?", "({})", '"{}"', "{};")
_SYMBOLS = (*"[{}] <{}> {}/{} {}_{} {}={} #{} {}* {}+ '{}' {{{}}} {}&{} {}... @{} {}-{} - + = / |".split(),)  # noqa: SIM905
_CODE_ALPHABETS = (
    string.ascii_uppercase + 3 * string.digits,
    string.ascii_uppercase + 3 * string.digits + "--/",
    string.ascii_letters + string.digits,
    string.ascii_letters + string.digits + string.punctuation,
)

Case = Callable[[str], str]


class Phrases:
    """Words from a vocabulary, mixed with function words, numbers, codes and pseudo-words."""

    def __init__(self, *word_lists: Sequence[str]) -> None:
        """Each list is drawn from equally often. Possessives are left out, as dictionaries abound in them."""
        usable = [{w.lower() for w in words if re.fullmatch(r"[!-~]+(?<!'s)", w)} for words in word_lists]
        self._lists = [sorted(words) for words in usable if words] or [_SIGN_WORDS.split()]
        self._pseudo_share = 0.1 if sum(map(len, usable)) > 500 else 0.55

    def word(self, dice: Dice, case: Case, numeric: bool) -> str:
        if dice.chance(0.12 if numeric else 0.03):  # codes, which no knowledge of words may rewrite
            return "".join(dice.choices(dice.choice(_CODE_ALPHABETS), k=dice.randint(2, 9)))
        if dice.chance(0.8 if numeric else 0.07):
            return re.sub(r"[#^*]", lambda slot: self._fill(dice, slot[0]), dice.choice(_PATTERNS.split()))
        if dice.chance(0.012):
            return dice.choice(_SYMBOLS).format(case(self._plain_word(dice)), case(self._plain_word(dice)))
        word = case(dice.choice(_FUNCTION_WORDS.split()) if dice.chance(0.2) else self._plain_word(dice))
        return dice.choice(_PUNCTUATION).format(word) if dice.chance(0.08) else word

    def _fill(self, dice: Dice, slot: str) -> str:
        if slot == "*":
            return self._plain_word(dice)
        return dice.choice(string.digits if slot == "#" else string.ascii_uppercase)

    def _plain_word(self, dice: Dice) -> str:
        if not dice.chance(self._pseudo_share):
            return dice.choice(dice.choice(self._lists))
        syllables = dice.choice((1, 1, 2, 2, 3))
        return "".join(dice.choice(part) for part in (_ONSETS, _VOWELS, _CODAS) * syllables)
