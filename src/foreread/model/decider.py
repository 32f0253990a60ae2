"""From a section's probabilities, and what a clinician says, to what its draft states."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, compress

import numpy as np

from foreread.draft import Choice, SlotKind
from foreread.evidence import EVEN_ODDS, SURE_CHOICE, Claim, Told, Verdict
from foreread.language.labeller import Labeller
from foreread.language.taxonomy.findings import OTHER, Finding, Taxonomy, qualified
from foreread.model.rivals import Combinations, are_rivals
from foreread.study import Flags
from foreread.vision.heads.columns import LabelColumns

# Notes that list a section's findings are evidence against any other: its odds fall to this share.
# So a finding that they leave out is still stated only if the images make it 80% likely.
_LEFT_OUT = 0.25
# A feature that a clinician names brings its lesion with it if this share of its cases have one.
_NEARLY_ALWAYS = 0.95
# Beside a finding that a clinician gives, another is possible if the archive's cases of the first
# have it this many times as often as its abnormal cases do. It is never stated for that alone.
_ASSOCIATED, _POSSIBLE_ONLY = 2, 0.49
# To name a side that is well is a worse slip than to leave one out. So the sides that a draft names
# must all be affected with this probability.
_SURE_OF_SIDE = 0.9
_SUGGESTIONS = 5  # a clinician reads no more
_POSSIBLE = 0.05  # a less likely label is not suggested


class Decider:
    """Decides which findings of one section to state, and which of their slots to fill.

    `truth` has a row for each archive case, in the order of `LabelColumns`.
    """

    def __init__(self, taxonomy: Taxonomy, section: str, truth: Flags) -> None:
        self._labels, self._rules = taxonomy.labels(section), taxonomy.rules
        ordered = sorted(taxonomy.of(section), key=lambda finding: bool(finding.feature_of))
        self._findings = {finding.name: finding for finding in ordered}
        self._parents, self._abnormal = taxonomy.parents(section), taxonomy.abnormal(section)
        self._diseases = taxonomy.diseases(section)
        has = dict(zip(self._labels, LabelColumns.labelled(truth).T, strict=True))
        labeller = Labeller(taxonomy, section)
        # "Cystic nodule" cannot be written without also stating "cystic".
        self._implied = {
            name: (labeller.labels(name) & self._findings.keys()) - {name}
            for name in self._findings
        }
        self._stands_alone = {
            f.name
            for f in ordered
            if f.feature_of
            and (has[f.name] & np.any([has[name] for name in f.feature_of], 0)).sum()
            < _NEARLY_ALWAYS * has[f.name].sum()
        }
        table = np.array([has[name] for name in self._findings], np.float32).reshape(-1, len(truth))
        counts = table.sum(1)
        rates = table @ table.T / (counts[:, None] + 1)
        associated = rates >= _ASSOCIATED * counts / max(LabelColumns.abnormal(truth).sum(), 1)
        self._beside = {
            name: dict(compress(zip(self._findings, row.tolist(), strict=True), strong))
            for name, row, strong in zip(self._findings, rates, associated, strict=True)
        }
        self._rivals: dict[str, set[str]] = defaultdict(set)
        for a, b in combinations(ordered, 2):
            among = has[a.feature_of[0]] if a.feature_of else LabelColumns.abnormal(truth)
            one_slot = a.slot and a.slot == b.slot and not (has[a.name] & has[b.name]).any()
            if one_slot or (
                a.feature_of == b.feature_of and are_rivals(has[a.name][among], has[b.name][among])
            ):
                self._rivals[a.name].add(b.name)
                self._rivals[b.name].add(a.name)
        self._slots: dict[str, dict[SlotKind, tuple[list[str], Combinations]]] = defaultdict(dict)
        for finding in ordered:
            for kind in dict.fromkeys(map(self._rules.kind_of, finding.qualifiers)):
                keys = [key for key in finding.qualifiers if self._rules.kind_of(key) == kind]
                rows = np.column_stack([has[finding.label(key)] for key in keys])
                self._slots[finding.name][kind] = keys, Combinations(rows[has[finding.name]])
        # A place or a grade is suggested only where there is room.
        notable = (*self._rules.sides, self._rules.several)
        self._minor = {f.label(key) for f in ordered for key in f.qualifiers if key not in notable}

    def verdict(
        self, probabilities: Mapping[str, float], abnormal: float, told: Told, astray: bool = False
    ) -> Verdict:
        """`probabilities` are the images' for each label, and `abnormal` for any abnormality.

        Images that may be `astray`, and of another organ, state nothing.
        """
        on, off = self._chosen(probabilities, told)
        chances = self._chances(probabilities, told, on, off)
        stated = [name for name in self._stated(chances, on) if name in on or not astray]
        claims, choices = [], dict[tuple[str, SlotKind], tuple[Choice, ...]]()
        for finding in (self._findings[name] for name in stated):
            choices |= self._choices(finding, chances)
            # A side that is switched on is no evidence for the other.
            added = not on.isdisjoint(map(finding.label, finding.qualifiers))
            shown = self._choices(finding, probabilities) if added else choices
            noted = [claim for claim in told.noted if claim.finding == finding.name]
            source = Claim(finding.name, chances[finding.name], "images")
            seen = replace(source, source="clinician") if finding.name in on else source
            for claim in noted or [seen]:
                keys = self._qualifiers(claim, shown, on, off, alone=len(noted) < 2)
                claims.append(replace(claim, qualifiers=keys))
        if chances[OTHER] >= EVEN_ODDS:
            claims.append(Claim(OTHER, chances[OTHER], "clinician" if OTHER in on else "images"))
        labels = {
            label
            for claim in claims
            for label in (
                claim.finding,
                *(qualified(claim.finding, key) for key in claim.qualifiers),
            )
        }
        if on or off or told.all_normal:
            cleared = sum(probabilities[n] for n in self._diseases if not chances[n])
            rest = 0 if told.all_normal else abnormal - cleared
            abnormal = max(rest, *(chances[n] for n in self._abnormal))
        return Verdict(
            tuple(claims), chances, abnormal, frozenset(labels), frozenset(on), choices, told
        )

    def suggestions(
        self, probabilities: Mapping[str, float], verdict: Verdict
    ) -> dict[str, Verdict]:
        """The likeliest labels that are not stated, each with the verdict that would state it."""
        told, chances = verdict.told, verdict.chances
        settled = {*verdict.stated, *told.switched, OTHER}
        possible = [n for n in self._labels if n not in settled and chances[n] >= _POSSIBLE]
        possible.sort(key=lambda label: (label in self._minor, -chances[label]))
        likeliest = sorted(possible[:_SUGGESTIONS], key=lambda label: -chances[label])
        return {
            label: self.verdict(
                probabilities, 1, replace(told, switched=told.switched | {label: True})
            )
            for label in likeliest
        }

    def _chosen(self, probabilities: Mapping[str, float], told: Told) -> tuple[set[str], set[str]]:
        """The labels that the clinician states, with all that those need, and those they deny."""
        on, off = set[str](), set[str]()

        def state(label: str) -> None:
            on.add(label)
            off.discard(label)
            finding = self._findings.get(label)
            parents = finding.feature_of if finding else [self._parents.get(label)]
            if (needed := [name for name in parents if name]) and on.isdisjoint(needed):
                likeliest = max(needed, key=probabilities.__getitem__)
                if label not in self._stands_alone or probabilities[likeliest] >= SURE_CHOICE:
                    state(likeliest)
            for implied in self._implied.get(label, set()) - on:
                state(implied)

        for claim in sorted(told.noted, key=lambda c: c.finding not in self._diseases):
            state(claim.finding)
            on.update(qualified(claim.finding, key) for key in claim.qualifiers)
        for label, wanted in told.switched.items():
            if label not in self._labels:  # an earlier model may have had it
                continue
            if wanted:
                state(label)
            else:
                off.add(label)
                on.discard(label)
        return on, off

    def _chances(
        self, probabilities: Mapping[str, float], told: Told, on: set[str], off: set[str]
    ) -> dict[str, float]:
        if not (on or off or told.all_normal):
            return dict(probabilities)
        off = off.union(*(self._rivals[name] for name in on)) - on
        listed = any(claim.finding in self._abnormal for claim in told.noted)
        chances: dict[str, float] = {}
        for label in self._labels:
            parent, finding = self._parents.get(label), self._findings.get(label)
            given = probabilities[label] / max(probabilities[parent], 1e-9) if parent else None
            chance = min(probabilities[label] if given is None else given, 1)
            if (finding or label == OTHER) and label in self._abnormal:
                if told.all_normal and not (finding and finding.feature_of):
                    chance = 0
                elif listed:
                    chance = _LEFT_OUT * chance / (1 - chance + _LEFT_OUT * chance)
                if not told.all_normal:
                    rates = (self._beside.get(name, {}).get(label, 0) for name in on)
                    chance = max(chance, min(max(rates, default=0), _POSSIBLE_ONLY))
            chance = 0 if label in off else chance
            if finding and len(finding.feature_of) > 1:
                chance = min(chance, max(chances[name] for name in finding.feature_of))
            chances[label] = 1 if label in on else chance * (chances[parent] if parent else 1)
        return chances

    def _stated(self, chances: Mapping[str, float], on: set[str]) -> list[str]:
        stated: dict[str, None] = {}
        for name, finding in self._findings.items():
            parents = [chances[parent] for parent in finding.feature_of if parent in stated]
            if chances[name] < EVEN_ODDS or (finding.feature_of and not parents and name not in on):
                continue
            choice = chances[name] / max(parents, default=1)
            weak = (finding.feature_of or finding.slot) and choice < SURE_CHOICE
            beaten = any((chances[r], r) > (chances[name], name) for r in self._rivals[name])
            # That an archive never had two diseases together does not rule out a clear second one.
            clear = not (finding.feature_of or finding.slot) and chances[name] >= SURE_CHOICE
            if name in on or not (finding.history or weak or (beaten and not clear)):
                stated[name] = None
        return [
            name
            for name in stated
            if name in on or self._implied[name] <= stated.keys() or not self._is_feature(name)
        ]

    def _is_feature(self, name: str) -> bool:
        return bool(self._findings[name].feature_of)

    def _choices(
        self, finding: Finding, chances: Mapping[str, float]
    ) -> dict[tuple[str, SlotKind], tuple[Choice, ...]]:
        def choices(keys: list[str], ways: Combinations) -> Iterator[Choice]:
            given = np.array([chances[finding.label(key)] for key in keys], float)
            given /= max(chances[finding.name], 1e-9)
            for row, chance in zip(ways.rows, ways.chances(given).tolist(), strict=True):
                if own := list(compress(keys, row)):
                    labels = tuple(map(finding.label, own))
                    yield Choice(self._rules.qualifier_wording(own), round(chance, 3), labels)

        return {
            (finding.name, kind): tuple(sorted(choices(*slot), key=lambda c: -c.probability))
            for kind, slot in self._slots[finding.name].items()
        }

    def _qualifiers(
        self,
        claim: Claim,
        choices: Mapping[tuple[str, SlotKind], tuple[Choice, ...]],
        on: set[str],
        off: set[str],
        alone: bool,
    ) -> tuple[str, ...]:
        """The clinician's and, for a lesion that is `alone`, those that the images are sure of."""
        finding, keys = self._findings[claim.finding], list(claim.qualifiers)
        noted = set(map(self._rules.kind_of, keys))
        for kind, (own, _) in self._slots[finding.name].items() if alone else ():
            best = choices[finding.name, kind][0]
            sure = best.probability >= max(SURE_CHOICE, EVEN_ODDS / claim.probability)
            named = (c for c in choices[finding.name, kind] if set(c.labels) >= set(best.labels))
            sure &= kind != "side" or sum(choice.probability for choice in named) >= _SURE_OF_SIDE
            seen = best.labels if sure and kind not in noted else ()
            keys += [key for key in own if finding.label(key) in (*seen, *on)]
        keys = [key for key in dict.fromkeys(keys) if finding.label(key) not in off]
        # One on each side is not one.
        both = set(self._rules.sides) <= set(keys)
        counted = [key for key in keys if both and self._rules.kind_of(key) == "count"]
        return tuple(key for key in keys if key == self._rules.several or key not in counted)
