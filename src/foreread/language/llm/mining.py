"""Fact-Flow's stage 1a: a language model lists each batch's findings, then merges the lists."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, create_model

from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import OTHER, Finding, names_something
from foreread.llm.client import Answer, Llm, estimate_tokens
from foreread.runtime.progress import Progress
from foreread.runtime.settings import Settings

# For each finding's name, the reports' wordings for it and how many reports use each.
Concepts = dict[str, Counter[str]]

_EXTRACT = (
    "List the diseases and abnormal features that these reports assert. Give each a short "
    "clinical name in the reports' language, without side, place, severity or size, and quote "
    "the shortest words that the reports use for it. Leave out whatever is normal or denied."
)
_MERGE = (
    "These are names of findings in medical reports. Group the names that mean the same finding, "
    "with the best name first. Leave out names that have no synonym here. Never group findings "
    "that a clinician would tell apart."
)
_Words = Annotated[str, StringConstraints(min_length=1, max_length=60)]


class LlmMining(Settings):
    """How much a language model is given at a time, while it mines a taxonomy."""

    batch: int = Field(20, ge=1, le=1000)  # reports a request
    token_budget: int = Field(3000, ge=50, le=1_000_000)  # for the data of one request


class _Concept(Answer):
    name: _Words
    quotes: list[_Words] = Field(max_length=6)


class _Extracted(Answer):
    findings: list[_Concept] = Field(max_length=60)


def mine_findings(
    llm: Llm,
    texts: Iterable[str],
    section: str,
    rules: Lexicon,
    settings: LlmMining,
    progress: Progress,
) -> list[Finding]:
    """The findings of one section's blanked texts, the commonest first."""
    batches = list(_batches(list(dict.fromkeys(texts)), settings))
    extracted = llm.each(lambda batch: _extract(llm, batch, rules), batches)
    lists = list(progress(extracted, "Listing findings", len(batches)))
    merged = merge_lists(llm, lists, settings.token_budget)
    taken: set[str] = set()
    findings = []
    for name in _by_use(merged):
        if terms := [term for term, _ in merged[name].most_common() if term not in taken]:
            taken.update(terms)
            # The verifier must be able to read a finding's own name back.
            readable = name if names_something(name, rules) else terms[0]
            findings.append(
                Finding(
                    name=readable, section=section, terms=tuple(dict.fromkeys([*terms, readable]))
                )
            )
    return list({finding.name: finding for finding in reversed(findings)}.values())[::-1]


def _batches(texts: Sequence[str], settings: LlmMining) -> Iterator[list[str]]:
    for run in _packed([estimate_tokens(text) for text in texts], settings.token_budget, 1):
        for start in range(0, len(run), settings.batch):
            yield [texts[n] for n in run[start : start + settings.batch]]


def _packed(sizes: Sequence[int], budget: int, fewest: int) -> Iterator[range]:
    """Runs of items that fit the budget, or that are as short as is allowed."""
    start, used = 0, 0
    for at, size in enumerate(sizes):
        if used + size > budget and at - start >= fewest:
            yield range(start, at)
            start, used = at, 0
        used += size
    if sizes:
        yield range(start, len(sizes))


def _extract(llm: Llm, batch: list[str], rules: Lexicon) -> Concepts:
    """Only wording that the reports really use is kept, so the model cannot invent a label."""
    answer = llm.ask(_EXTRACT, {"reports": batch}, _Extracted)
    if answer is None:  # perhaps it had too much to say
        halves = (batch[: len(batch) // 2], batch[len(batch) // 2 :]) if len(batch) > 1 else ()
        return _union(_extract(llm, half, rules) for half in halves)
    lowered, found = [text.lower() for text in batch], []
    for concept in answer.findings:
        name = " ".join(concept.name.lower().replace(",", " ").rstrip(".。").split())
        quotes = (" ".join(quote.lower().split()) for quote in (*concept.quotes, name))
        uses = Counter(
            {q: sum(q in text for text in lowered) for q in quotes if names_something(q, rules)}
        )
        if +uses:
            usable = name and name != OTHER and not set("[]") & set(name)
            found.append({name if usable else uses.most_common(1)[0][0]: +uses})
    return _union(found)


def merge_lists(llm: Llm, lists: list[Concepts], budget: int) -> Concepts:
    """Merge in rounds, as many lists a request as fit the budget, until one remains."""
    while True:
        sizes = [estimate_tokens(list(concepts)) for concepts in lists]
        groups = [_union(lists[n] for n in run) for run in _packed(sizes, budget, 2)]
        lists = list(llm.each(lambda concepts: _merge(llm, concepts, budget), groups))
        if len(lists) <= 1:
            return _union(lists)


def _merge(llm: Llm, concepts: Concepts, budget: int) -> Concepts:
    """Names past the budget, the rarest, and names that the model passes over stay as they are."""
    ranked = _by_use(concepts)
    fitting = next(_packed([estimate_tokens(name) for name in ranked], budget, 1), range(0))
    names = tuple(sorted(ranked[: len(fitting)]))
    if len(names) < 2:
        return concepts
    name: Any = Literal[names]
    group = Annotated[list[name], Field(max_length=len(names))]
    shape: Any = create_model(
        "Synonyms", __base__=Answer, groups=(list[group], Field(max_length=len(names) // 2))
    )
    answer: Any = llm.ask(_MERGE, {"names": names}, shape)
    leader: dict[str, str] = {}
    for members in answer.groups if answer else ():
        free = [member for member in members if member not in leader]
        leader |= dict.fromkeys(free, free[0]) if free else {}
    return _union({leader.get(name, name): uses} for name, uses in concepts.items())


def _union(lists: Iterable[Concepts]) -> Concepts:
    joined: Concepts = {}
    for concepts in lists:
        for name, uses in concepts.items():
            joined.setdefault(name, Counter()).update(uses)
    return joined


def _by_use(concepts: Concepts) -> list[str]:
    return sorted(concepts, key=lambda name: (-concepts[name].total(), name))
