"""The results in an ORU message: one for each order, with its patient and its staff."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from foreread.archive.hl7.messages import Segment
from foreread.archive.people import names_in
from foreread.archive.standing import (
    NotReport,
    Standing,
    Status,
    hl7_status,
    not_report_by_title,
    sortable_time,
)

# Fields that hold a name alone, and those in which an id comes before it.
_NAME_FIELDS = {"PID": (5, 6, 9), "NK1": (2,)}
_STAFF_FIELDS = {
    "PV1": (7, 8, 9, 17),
    "ORC": (10, 11, 12),
    "OBR": (10, 16, 28, 32, 33, 34, 35),
    "OBX": (16,),
}
# IHE puts the accession number in OBR-18. Other systems use the filler's or the placer's number.
_ACCESSION_FIELDS = (18, 3, 2)
# DICOM's codes for a study's UID, under which IHE sends it as an observation.
_UID_CODES = ("113014", "110180")


@dataclass(slots=True)
class Result:
    """One order of a message: its OBR segment, those that follow it, and those of its patient."""

    header: Segment
    context: list[Segment]
    order: Segment
    following: list[Segment] = field(default_factory=list)

    @property
    def accessions(self) -> tuple[str, ...]:
        """Each number that may be the accession number, the likeliest first."""
        return tuple(dict.fromkeys(filter(None, map(self.order.value, _ACCESSION_FIELDS))))

    @property
    def study_uid(self) -> str:
        uids = [segment.value(1) for segment in self._all("ZDS")]
        uids += [obx.value(5) for obx in self._all("OBX") if obx.value(3) in _UID_CODES]
        return next(iter(uids), "")

    @property
    def patient_id(self) -> str:
        """The medical record number, or else the first id."""
        ids = [id_ for pid in self._all("PID") for n in (3, 2) for id_ in pid.components(n)]
        ids.sort(key=lambda id_: id_[4:5] != ["MR"])
        return next(filter(None, (id_[0].strip() for id_ in ids)), "")

    @property
    def patient_name(self) -> str:
        return next(("^".join(pid.components(5)[0]) for pid in self._all("PID")), "")

    @property
    def names(self) -> tuple[str, ...]:
        staff = (re.split("[&^]", person) for person in self._people(_STAFF_FIELDS))
        # Some senders leave out the id, so whatever has no digit is taken for a part of the name.
        named = ("^".join(p for p in parts[:4] if not re.search(r"\d|^$", p)) for parts in staff)
        return names_in([*(p.replace("&", " ") for p in self._people(_NAME_FIELDS)), *named])

    @property
    def observations(self) -> list[Segment]:
        """Those that have not been withdrawn."""
        return [
            obx
            for obx in self._all("OBX")
            if hl7_status(obx.value(11)) != Status.CANCELLED and obx.value(3) not in _UID_CODES
        ]

    @property
    def notes(self) -> list[Segment]:
        return [segment for segment in self.following if segment.name == "NTE"]

    def standing(self, number: int) -> Standing:
        """`number` is the message's place in its file."""
        said = {hl7_status(obx.value(11)) for obx in self._all("OBX")}
        status = hl7_status(self.order.value(25))
        if said == {Status.CANCELLED}:
            status = Status.CANCELLED
        elif status in (Status.UNMARKED, Status.FINAL) and Status.CORRECTED in said:
            status = Status.CORRECTED
        elif status == Status.UNMARKED:
            status = min(said - {Status.CANCELLED, Status.UNMARKED}, default=status)
        reason = not_report_by_title(*self.order.components(4)[0])
        return Standing(
            # An examination may well have "measurement" or "CAD" in its name.
            not_report=reason if reason == NotReport.DOSE else None,
            status=status,
            time=sortable_time(self.order.value(22) or self.header.value(7)),
            number=number,
        )

    def _all(self, name: str) -> list[Segment]:
        return [s for s in (*self.context, self.order, *self.following) if s.name == name]

    def _people(self, fields: dict[str, tuple[int, ...]]) -> Iterator[str]:
        for name, numbers in fields.items():
            for segment in self._all(name):
                yield from ("^".join(parts) for n in numbers for parts in segment.components(n))


def results_of(segments: Sequence[Segment]) -> list[Result]:
    """Only an ORU message has any. One may hold several patients, each with several orders."""
    header, *rest = segments
    if header.value(9).upper()[:3] != "ORU":
        return []
    results: list[Result] = []
    context: list[Segment] = []
    current = None
    for segment in rest:
        if segment.name == "PID":
            context, current = [segment], None
        elif segment.name == "OBR":
            current = Result(header, list(context), segment)
            results.append(current)
        elif segment.name in ("PV1", "NK1", "ORC"):
            context.append(segment)
        elif current:
            current.following.append(segment)
    return results
