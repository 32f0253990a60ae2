"""What notes have said so far of one section."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from foreread.evidence import Claim, Told
from foreread.language.taxonomy.findings import Finding, qualified


@dataclass(slots=True)
class Lesion:
    """One mention of a finding, with the details that followed it."""

    finding: Finding
    hedge: str
    alone: bool  # it was not part of another finding's phrase
    qualifiers: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    sizes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Noted:
    """One section's part of the notes. `denied` are labels."""

    lesions: list[Lesion] = field(default_factory=list)
    denied: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    all_normal: bool = False

    def told(self) -> Told:
        names = dict.fromkeys(lesion.finding.name for lesion in self.lesions)
        claims = tuple(claim for name in names for claim in self._claims(name))
        stated = {
            label
            for c in claims
            for label in (c.finding, *(qualified(c.finding, q) for q in c.qualifiers))
        }
        denied = {label: False for label in self.denied if label not in stated}
        return Told(denied, claims, tuple(self.unread), self.all_normal)

    def _claims(self, name: str) -> Iterator[Claim]:
        """Mentions are separate lesions if they are described apart, and otherwise one finding."""
        own = [lesion for lesion in self.lesions if lesion.finding.name == name]
        described = [x for x in own if x.qualifiers or x.features or x.sizes or x.unread]
        detailed = [x for x in described if x.features or len(x.qualifiers) > 1]
        apart = len(described) > 1 and (
            len(detailed) > 1 or any(x.sizes or x.unread or x.hedge for x in described)
        )
        for group in ([x] for x in described) if apart else [own]:
            yield Claim(
                finding=name,
                probability=1,
                source="clinician",
                qualifiers=tuple(dict.fromkeys(chain(*(x.qualifiers for x in group)))),
                features=frozenset(chain(*(x.features for x in group))),
                apart=apart,
                sizes=tuple(chain(*(x.sizes for x in group))),
                hedge=group[0].hedge,
                unread=tuple(chain(*(x.unread for x in group))),
            )
