"""A phantom study as a scanner would send it: DICOM images, and a report of measurements."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import numpy as np
from highdicom.sr import NumContentItem
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from foreread.archive.dicom.header import dataset
from foreread.archive.phantom.images import draw

# For an organ, what is measured, and its size in millimetres when normal and when not.
_MEASURED = {
    "head": ("Lateral ventricle width", 6.4, 14.2),
    "limbs": ("Femur length", 33.1, 27.5),
    "placenta": ("Placental thickness", 22.0, 24.6),
}


def write_scanned_study(folder: Path, number: int, shown: Mapping[str, bool], day: date) -> None:
    """`shown` says of each imaged organ whether it is abnormal."""
    random = np.random.default_rng([1, number])
    folder.mkdir(parents=True, exist_ok=True)

    def save(name: str, kind: str, modality: str, content: Dataset) -> None:
        content.update(
            dataset(
                SOPClassUID=kind,
                SOPInstanceUID=uid.generate_uid(None),
                StudyInstanceUID=uid.generate_uid(entropy_srcs=[str(number), str(day)]),
                SeriesInstanceUID=uid.generate_uid(entropy_srcs=[str(number), str(day), modality]),
                Modality=modality,
                PatientName=f"Phantom^{number:02}",
                PatientID=f"PH{number:04}",
                AccessionNumber=f"A{number:05}",
                StudyDate=f"{day:%Y%m%d}",
                StudyDescription="Fetal anatomy (synthetic)",
            )
        )
        content.ensure_file_meta()
        content.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        content.save_as(folder / f"{name}.dcm", enforce_file_format=True)

    for view, organ in enumerate(2 * list(shown)):
        image = Dataset()
        image.set_pixel_data(draw(organ, shown[organ], random), "MONOCHROME2", 8)
        save(f"{view:02}", uid.UltrasoundImageStorage, "US", image)
    items = [
        _length(name, sizes[shown[o]]) for o, (name, *sizes) in _MEASURED.items() if o in shown
    ]
    save(
        "measured",
        uid.ComprehensiveSRStorage,
        "SR",
        dataset(ValueType="CONTAINER", ContentSequence=items),
    )


def _length(name: str, millimetres: float) -> Dataset:
    concept = Code(name[:16], "99PHANTOM", name)  # a code's value has at most 16 characters
    return NumContentItem(concept, millimetres, codes.UCUM.Millimeter, relationship_type="CONTAINS")
