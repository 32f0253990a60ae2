"""The measurements in a scanner's structured report."""

from collections.abc import Iterator

from pydantic import BaseModel
from pydicom import Dataset

from foreread.archive.files import printable

_DEEPEST = 20  # no scanner nests this deep, so it stops only a malformed file
# The UCUM codes that a report would write otherwise.
_UNITS = {"1": "", "d": "days", "wk": "weeks", "cm2": "cm²", "cm3": "cm³", "deg": "°"}


class Measurement(BaseModel):
    """One value that a scanner measured, with its unit.

    `context` says what it is of: its group, site, side and fetus.
    """

    name: str
    context: str
    value: str


def measurements(item: Dataset, context: tuple[str, ...] = ()) -> Iterator[Measurement]:
    children = list(item.get("ContentSequence") or ())
    modifiers = (
        _meaning(child, "ConceptCodeSequence") or str(child.get("TextValue") or "")
        for child in children
        if child.get("RelationshipType") == "HAS CONCEPT MOD"
        or _meaning(child, "ConceptNameCodeSequence").lower() in ("fetus id", "subject id")
    )
    is_root = "RelationshipType" not in item
    name = _meaning(item, "ConceptNameCodeSequence")
    qualifiers = () if is_root else tuple(filter(None, modifiers))
    for measured in item.get("MeasuredValueSequence") or ():
        if (number := measured.get("NumericValue")) is not None:
            code = next(iter(measured.get("MeasurementUnitsCodeSequence") or ()), Dataset())
            unit = str(code.get("CodeValue") or "")
            unit = (
                ""
                if unit.startswith("{")
                else _UNITS.get(unit, unit.replace("[", "").replace("]", ""))
            )
            yield Measurement(
                name=printable(name),
                context=printable(", ".join(dict.fromkeys((*context, *qualifiers)))),
                value=printable(f"{_rounded(float(number))} {unit}".strip()),
            )
    if len(context) < _DEEPEST:
        inner = () if is_root else (*context, name, *qualifiers)
        for child in children:
            yield from measurements(child, inner)


def _rounded(number: float) -> str:
    """Scanners send every digit of a float; four figures are more than any of them measures."""
    return f"{number:.0f}" if abs(number) >= 1000 else f"{number:.4g}"


def _meaning(item: Dataset, sequence: str) -> str:
    return str(next(iter(item.get(sequence) or ()), Dataset()).get("CodeMeaning") or "")
