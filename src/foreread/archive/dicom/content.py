"""A structured report's content tree as text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pydicom import Dataset

# Relationships by which an item states something. The others give context, or modify a code.
_STATING = ("CONTAINS", "INFERRED FROM", "HAS PROPERTIES")
# Names that say no more of an item than the heading over it does.
_GENERIC = re.compile(r"(?i)(?:finding|text|report|report text|)s?")
_ABSENT = re.compile(r"(?i)absent|no|negative|ruled out|excluded|not (?:present|seen|detected)")


class Statement(NamedTuple):
    """One item of a structured report: its value type, its own name, its heading and its text."""

    value_type: str
    name: str
    heading: str
    text: str


def report_text(stated: list[Statement]) -> str:
    """Each statement under its heading."""
    if len(stated) == 1 and _GENERIC.fullmatch(stated[0].heading):
        return stated[0].text
    lines = []
    for at, (_, _, heading, text) in enumerate(stated):
        repeated = at > 0 and stated[at - 1].heading == heading
        lines.append(text if repeated or not heading else f"{heading}:\n{text}")
    return "\n".join(lines)


def statements(parent: Dataset, heading: str = "") -> Iterator[Statement]:
    """Text goes under its own name, or else its container's. Codes and numbers go on one line."""
    for item in children(parent):
        value_type, name = str(item.get("ValueType") or ""), meaning(item)
        if item.get("RelationshipType") not in _STATING:
            continue
        own = heading or name if _GENERIC.fullmatch(name) else name
        if text := str(item.get("TextValue") or "").strip():
            yield Statement("TEXT", name, own, text)
        elif value_type == "CODE" and not _modifies(item, parent) and (text := _coded(item)):
            named = "" if _GENERIC.fullmatch(name) or name == heading else f"{name}: "
            yield Statement("CODE", name, heading if named else own, f"{named}{text}.")
        elif value_type == "NUM" and (text := _measured(item)):
            yield Statement("NUM", name, heading, f"{name}: {text}")
        inner = {"CONTAINER": name or heading, "TEXT": own}.get(value_type, heading)
        yield from statements(item, inner)


def children(item: Dataset) -> list[Dataset]:
    return list(item.get("ContentSequence") or ())


def descendants(item: Dataset) -> Iterator[Dataset]:
    for child in children(item):
        yield child
        yield from descendants(child)


def first(item: Dataset, sequence: str) -> Dataset:
    return next(iter(item.get(sequence) or ()), Dataset())


def meaning(item: Dataset, sequence: str = "ConceptNameCodeSequence") -> str:
    return str(first(item, sequence).get("CodeMeaning") or "").strip()


def _modifies(item: Dataset, parent: Dataset) -> bool:
    """Whether it is a code that says where, how large or how certain a coded finding is."""
    is_modifier = item.get("RelationshipType") in ("HAS CONCEPT MOD", "HAS PROPERTIES")
    return is_modifier and item.get("ValueType") == parent.get("ValueType") == "CODE"


def _coded(item: Dataset) -> str:
    """The finding after its modifiers, as in "No Left Pneumothorax"."""
    words = [_coded(child) for child in children(item) if _modifies(child, item)]
    denied = any(map(_ABSENT.fullmatch, words))
    words = ["No"] * denied + [word for word in words if not _ABSENT.fullmatch(word)]
    value = meaning(item, "ConceptCodeSequence")
    return value and " ".join(filter(None, [*words, value]))


def _measured(item: Dataset) -> str:
    measured = first(item, "MeasuredValueSequence")
    if measured.get("NumericValue") is None:
        return ""
    unit = str(first(measured, "MeasurementUnitsCodeSequence").get("CodeValue") or "")
    # UCUM writes "no unit" as 1, a remark in braces, and some units in square brackets.
    unit = re.sub(r"^1$|\{.*\}|[\[\]]", "", unit)
    return f"{str(measured.NumericValue).removesuffix('.0')} {unit}".strip()
