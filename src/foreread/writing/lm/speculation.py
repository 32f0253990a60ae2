"""Greedy decoding that checks a guess at many tokens in each pass of the model."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache

from foreread.writing.lm.tensors import continued

_MATCHED = (24, 12, 6, 3)  # how much of the text so far a guess must share, the most first
# Tokens guessed in one pass. The number grows while guesses are right, and shrinks when not.
_SHORTEST, _LONGEST = 12, 96


def greedy(
    model: Any, prompt: dict[str, Any], guesses: Sequence[list[int]], stops: set[int], most: int
) -> list[int]:
    """The tokens of plain greedy decoding, through the first stop. Guesses change only the speed.

    A pass over a few dozen tokens costs little more than a pass over one, since both read all
    of the weights.
    """
    sources = ["".join(map(chr, guess)) for guess in guesses]
    cache, written, reach = DynamicCache(), list[int](), _LONGEST // 2
    while len(written) < most:
        guess = _continuation(sources, written, reach)
        tokens = torch.tensor([written[-1:] + guess], dtype=torch.long, device=model.device)
        inputs = {"input_ids": tokens} if written else continued(prompt, tokens)
        scores = model(**inputs, cache=cache, use_cache=True, logits_to_keep=len(guess) + 1)
        chosen = scores.logits[0].argmax(-1).tolist()
        right = next((n for n, token in enumerate(guess) if token != chosen[n]), len(guess))
        for token in chosen[: right + 1]:
            written.append(token)
            if token in stops:
                return written[:most]
        if right < len(guess):
            cache.crop(right - len(guess))
        reach = min(2 * reach, _LONGEST) if right == reach else max(2 * right, _SHORTEST)
    return written[:most]


def _continuation(sources: list[str], written: list[int], reach: int) -> list[int]:
    """What follows, in the first guess that has it, the longest ending of the text so far."""
    for length in _MATCHED:
        ending = "".join(map(chr, written[-length:]))
        for source in sources:
            if (at := source.find(ending)) >= 0:
                return list(map(ord, source[at + len(ending) :][:reach]))
    return []
