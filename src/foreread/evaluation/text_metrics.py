"""BLEU, ROUGE-L and CIDEr-D as pycocoevalcap computes them, and METEOR, for one reference each."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
from nltk.translate.meteor_score import single_meteor_score
from rapidfuzz.distance import LCSseq

Tokens = Sequence[str]
Table = npt.NDArray[np.float64]

# These three are pycocoevalcap's, so that the scores compare with published ones.
ORDERS = 4
_ROUGE_BETA = 1.2
_CIDER_SIGMA = 6.0


def bleu_counts(draft: Tokens, reference: Tokens) -> list[int]:
    """Matched and written n-grams of each order, and the reference's length, to sum up."""
    pairs = [(_ngrams(draft, n), _ngrams(reference, n)) for n in range(1, ORDERS + 1)]
    return [*((a & b).total() for a, b in pairs), *(a.total() for a, _ in pairs), len(reference)]


def bleu(counts: Table) -> Table:
    """BLEU-1 to BLEU-4 from summed `bleu_counts`."""
    precisions = (counts[:ORDERS] + 1e-15) / (counts[ORDERS : 2 * ORDERS] + 1e-9)
    ratio = (counts[ORDERS] + 1e-15) / (counts[-1] + 1e-9)
    scores: Table = np.cumprod(precisions) ** (1 / np.arange(1, ORDERS + 1))
    return scores * math.exp(min(1 - 1 / ratio, 0))


def rouge_l(draft: Tokens, reference: Tokens) -> float:
    common = LCSseq.similarity(draft, reference)
    if not common:
        return float(not draft and not reference)
    precision, recall = common / len(draft), common / len(reference)
    return (1 + _ROUGE_BETA**2) * precision * recall / (recall + _ROUGE_BETA**2 * precision)


def cider(drafts: Sequence[Tokens], references: Sequence[Tokens]) -> Table:
    """Each study's score. The references are the corpus that n-grams are weighted by."""
    scores = np.zeros(len(drafts))
    for n in range(1, ORDERS + 1):
        wanted = [_ngrams(reference, n) for reference in references]
        documents = Counter(gram for grams in wanted for gram in grams)
        for study, pair in enumerate(
            zip((_ngrams(draft, n) for draft in drafts), wanted, strict=True)
        ):
            a, b = (
                {
                    g: count * math.log(len(wanted) / max(documents[g], 1))
                    for g, count in grams.items()
                }
                for grams in pair
            )
            shared = sum(min(weight, b[g]) * b[g] for g, weight in a.items() if g in b)
            scores[study] += shared / (math.hypot(*a.values()) * math.hypot(*b.values()) or 1)
    # pycocoevalcap measures length in bigrams.
    gaps = np.array(
        [max(len(a), 1) - max(len(b), 1) for a, b in zip(drafts, references, strict=True)]
    )
    penalty: Table = np.exp(-(gaps**2) / (2 * _CIDER_SIGMA**2))
    return 10 / ORDERS * scores * penalty


class _NoSynonyms:
    def synsets(self, _word: str) -> list[str]:
        return []


def meteor(draft: Tokens, reference: Tokens) -> float:
    """NLTK's METEOR with exact and stemmed matches. Its WordNet stage would need a download."""
    return float(single_meteor_score(reference, draft, wordnet=_NoSynonyms()))


def _ngrams(words: Tokens, n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(words[start:] for start in range(n)), strict=False))
