"""The default writer: the archive's own wording that agrees best with the evidence."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from foreread.draft import Sentence
from foreread.evidence import Evidence
from foreread.language.taxonomy.findings import OTHER, Taxonomy
from foreread.study import Flags, Floats
from foreread.vision.heads.linear import logit, softmax
from foreread.writing.composer.editing import Editor, Placed, donors_by_finding
from foreread.writing.composer.similarity import TextSimilarity
from foreread.writing.composer.wording import Wording

# Archive texts that are tried for one section. Each is edited in full, so this bounds the time.
_CANDIDATES = 24
# The cases likeliest for this study. The edited text that is most like theirs wins.
_REFERENCES = 100
# Cases weighed beside the neighbours, so that a draft takes no longer on a large archive.
_WEIGHED = 2000
# A case's log-odds rise with the classifier's odds for its labels. Labels go together, so their
# plain sum would count the same evidence several times.
_LABEL_WEIGHT = 0.2
# They also rise with how alike its images look, scaled up since a cosine is at most 1.
_LOOK_WEIGHT = 10.0
# Taken off a text's merit, at most 1, for each edit: text that a clinician wrote whole reads
# better.
_EDIT_COST = 0.04
# And for each blank or stated label left unsaid, which the clinician must then type.
_OMISSION_COST = 0.02
# In choosing texts to edit, a wrong finding counts 1 and a wrong qualifier this, since a qualifier
# can be blanked and a finding's clause must be replaced.
_QUALIFIER_MISMATCH = 0.5
# A stated label that a text has outweighs one too many, since cutting a clause is the safer edit.
_MATCH_REWARD = 2
# The weight of a case's log-odds against that mismatch.
_ODDS_WEIGHT = 0.5
_BLANKS = {"side": "[side]", "place": "[location]", "grade": "[grade]", "count": "[count]"}


class Composer:
    """The default writer of one section, which edits archive cases' text to fit the evidence.

    `truth` has a row for each case, and a column for each label.
    """

    def __init__(
        self,
        wording: Wording,
        cases: Sequence[str],
        truth: Flags,
        rarity: Floats,
        taxonomy: Taxonomy,
        section: str,
    ) -> None:
        self.wording, self._cases, self._likeness = wording, cases, TextSimilarity(rarity)
        self._text = lru_cache(maxsize=4096)(wording.text)
        self._taxonomy, self._section = taxonomy, section
        self._lexicon = taxonomy.rules
        self._labels = taxonomy.labels(section)
        self._truth, self._base_rate = truth, logit(truth.mean(0).astype(np.float32))
        # However large the archive, a draft weighs this many cases and its own neighbours.
        self._usual = np.unique(np.linspace(0, len(truth) - 1, _WEIGHED).round().astype(np.intp))
        self._abnormal = taxonomy.abnormal(section) - {OTHER}
        self._donors = donors_by_finding(wording)
        names = {finding.name for finding in taxonomy.of(section)} | {OTHER}
        self._cost = np.array(
            [1 if label in names else _QUALIFIER_MISMATCH for label in self._labels], np.float32
        )

    def candidates(self, evidence: Evidence) -> Iterator[list[Sentence]]:
        """Ways to write the section, the best first."""
        probabilities = np.array(
            [evidence.probabilities[label] for label in self._labels], np.float32
        )
        stated = np.array([label in evidence.stated for label in self._labels])
        # How much likelier each case's text is for this study than for any study.
        near = [n.row for n in evidence.neighbours]
        rows = np.union1d(self._usual, near).astype(np.intp)
        truth = self._truth[rows].astype(np.float32)
        odds = _LABEL_WEIGHT * truth @ (logit(probabilities) - self._base_rate)
        looks = [n.similarity - evidence.neighbours[-1].similarity for n in evidence.neighbours]
        odds[np.searchsorted(rows, near)] += _LOOK_WEIGHT * np.array(looks, np.float32)
        references = np.argsort(-odds, kind="stable")[:_REFERENCES]
        mismatch = truth @ np.where(stated, -_MATCH_REWARD * self._cost, self._cost)
        editor = self._editor(evidence)
        if self._unnamed_only(evidence):
            yield list(self._sentences(editor.from_nothing(), editor))
            return
        written: dict[str, tuple[float, list[Sentence]]] = {}
        for case in self._distinct(
            rows[np.argsort(mismatch - _ODDS_WEIGHT * odds, kind="stable")].tolist()
        ):
            lines = self.wording.lines
            edited = editor.edit(
                [Placed(lines[n], end, case) for n, end in self.wording.cases[case]]
            )
            sentences = list(self._sentences(edited.clauses, editor))
            omitted = evidence.stated.difference(*(editor.covers(p.line) for p in edited.clauses))
            blanks = sum(not editor.supports(slot) for p in edited.clauses for slot in p.line.slots)
            cost = _EDIT_COST * edited.edits + _OMISSION_COST * (len(omitted) + blanks)
            text = " ".join(sentence.text for sentence in sentences)
            if text and (text not in written or cost < written[text][0]):
                written[text] = cost, sentences
        if written:
            texts = [self._text(case) for case in rows[references].tolist()]
            agreement = self._likeness(list(written), texts) @ softmax(odds[references])
            costs, versions = zip(*written.values(), strict=True)
            merit = agreement / (agreement.max() + 1e-9) - costs
            yield from (versions[n] for n in np.argsort(-merit, kind="stable"))
        bare = list(self._sentences(editor.from_nothing(), editor))
        yield bare or [Sentence(self._lexicon.nothing_found + self._lexicon.stop.strip())]

    def revise(self, clauses: list[Placed], evidence: Evidence) -> tuple[list[Sentence], int]:
        """Another writer's clauses, edited as an archive case's would be, and how many edits."""
        editor = self._editor(evidence)
        edited = editor.edit([] if self._unnamed_only(evidence) else clauses)
        return list(self._sentences(edited.clauses, editor)), edited.edits

    def _editor(self, evidence: Evidence) -> Editor:
        return Editor(self._donors, self._taxonomy, self._section, evidence.stated)

    def _unnamed_only(self, evidence: Evidence) -> bool:
        """With only an unnamed finding, any normal wording might deny it."""
        return OTHER in evidence.stated and evidence.stated.isdisjoint(self._abnormal)

    def _distinct(self, ranked: list[int]) -> list[int]:
        first: dict[tuple[tuple[int, str], ...], int] = {}
        for case in ranked:
            first.setdefault(self.wording.cases[case], case)
            if len(first) == _CANDIDATES:
                break
        return list(first.values())

    def _sentences(self, clauses: list[Placed], editor: Editor) -> Iterator[Sentence]:
        text, site, sources = "", None, dict[str, None]()
        for at, placed in enumerate(clauses):
            line, last = placed.line, at == len(clauses) - 1
            words = line.text
            for slot in reversed(line.slots):
                if not editor.supports(slot):
                    words = words[: slot.start] + _BLANKS[slot.kind] + words[slot.end :]
            if not text:
                words = words[line.lead_in :]
            elif line.opens and words[1:2].islower():
                words = words[0].lower() + words[1:]
            if line.site and not line.named_sites and line.site != site:
                words = self._lexicon.space.join([line.site, words])  # its subject was edited out
            site = line.site
            if placed.source is not None:
                sources[self._cases[placed.source]] = None
            closes = placed.closes
            if closes or last:
                # Only a section's last sentence may go without a stop, as the archive's did.
                stop = "" if closes and last else self._lexicon.stop.strip()
                text += words + ((closes and placed.end.strip()) or stop)
                yield Sentence(_tidy(text), sources=tuple(sources))
                text, site, sources = "", None, {}
            else:  # a clause needs no comma only before its "with" or "and"
                bare = not placed.end.strip() and not clauses[at + 1].line.lead_in
                text += words + (self._lexicon.comma if bare else placed.end)


def _tidy(sentence: str) -> str:
    """Mend what dropping clauses leaves: half a pair of parentheses, or a small first letter."""
    if len(re.findall("[(（]", sentence)) != len(re.findall("[)）]", sentence)):
        sentence = re.sub(r" ?[(（]", ", ", re.sub("[)）]", "", sentence))
    return sentence[:1].upper() + sentence[1:]
