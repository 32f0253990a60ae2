"""A DICOM image's frames as a viewer shows them."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import numpy.typing as npt
from pydicom import Dataset, uid
from pydicom.pixels import (
    apply_color_lut,
    apply_modality_lut,
    apply_voi,
    apply_windowing,
    iter_pixels,
)

from foreread.archive.dicom.codecs import plugin_for
from foreread.archive.dicom.header import read_dataset
from foreread.archive.images.levels import check_size, stretch, to_8_bits
from foreread.archive.images.sampling import FrameReader
from foreread.errors import FileError
from foreread.study import Pixels

# DICOM's Region Spatial Format for a picture of tissue, as opposed to a trace or a graphic.
_TWO_DIMENSIONAL = 1


def dicom_frames(stream: IO[bytes]) -> tuple[int, FrameReader]:
    """How many frames the file has, and a way to read some of them."""
    dataset = read_dataset(stream, pixels=False)
    if "Rows" not in dataset:
        raise FileError("it holds no image")
    count = int(dataset.get("NumberOfFrames") or 1)
    check_size(dataset.Rows, dataset.Columns, count)

    def read(numbers: Sequence[int]) -> Iterator[Pixels]:
        syntax = dataset.file_meta.get("TransferSyntaxUID")
        stream.seek(0)
        source: Any = stream  # read frame by frame, so that a long loop is never in memory whole
        if count == 1 or syntax in (None, uid.DeflatedExplicitVRLittleEndian):
            source = read_dataset(stream, pixels=True)
            source.file_meta.TransferSyntaxUID = syntax = syntax or _native_syntax(source)
        frames = iter_pixels(source, indices=numbers, decoding_plugin=plugin_for(syntax))
        for number, values in zip(numbers, frames, strict=True):
            yield _within_regions(_shown(values, dataset, number), dataset)

    return count, read


def _native_syntax(dataset: Dataset) -> uid.UID:
    implicit, little = dataset.original_encoding
    explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
    return uid.ImplicitVRLittleEndian if implicit else explicit


def _shown(values: npt.NDArray[Any], dataset: Dataset, frame: int) -> Pixels:
    """pydicom has already turned YBR into RGB."""
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return to_8_bits(apply_color_lut(values, dataset)[..., :3])
    if values.ndim == 3:
        return to_8_bits(values)
    settings = _display_settings(dataset, frame)
    low, high = values.min().item(), values.max().item()
    if values.dtype.kind in "iu" and high - low < 65_536:
        # Through a table of the values in use: the transforms work in 64-bit floats.
        table = _grey(np.arange(low, high + 1).astype(values.dtype), settings)
        grey: Pixels = table[(values - values.dtype.type(low)).astype(np.uint16)]
    else:
        grey = _grey(values, settings)
    return 255 - grey if dataset.PhotometricInterpretation == "MONOCHROME1" else grey


def _display_settings(dataset: Dataset, frame: int) -> Dataset:
    """An enhanced multi-frame image keeps its rescale and window in functional groups."""
    shared = dataset.get("SharedFunctionalGroupsSequence") or []
    per_frame = (dataset.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    for group in (*shared, *per_frame):
        for keyword in ("PixelValueTransformationSequence", "FrameVOILUTSequence"):
            for item in group.get(keyword) or ():
                dataset.update(item)
    return dataset


def _grey(values: npt.NDArray[Any], dataset: Dataset) -> Pixels:
    scaled = dataset.get("RescaleSlope") not in (None, 1) or dataset.get(
        "RescaleIntercept"
    ) not in (None, 0)
    if scaled or dataset.get("ModalityLUTSequence"):
        values = apply_modality_lut(values, dataset)
    if dataset.get("VOILUTSequence"):
        return to_8_bits(apply_voi(values.astype(np.int64), dataset))
    width = dataset.get("WindowWidth")
    if dataset.get("WindowCenter") is not None and width is not None and np.min(width) >= 1:
        with np.errstate(over="ignore"):
            black, white = apply_windowing(np.array([-1e12, 1e12]), dataset)
            return stretch(apply_windowing(values, dataset), min(black, white), max(black, white))
    return to_8_bits(values)


def _within_regions(pixels: Pixels, dataset: Dataset) -> Pixels:
    """An ultrasound scanner says where its scan is; the rest is names and settings."""
    corners = ("MinX0", "MinY0", "MaxX1", "MaxY1")
    boxes = [
        [int(region.get(f"RegionLocation{corner}") or 0) for corner in corners]
        for region in dataset.get("SequenceOfUltrasoundRegions") or ()
        if region.get("RegionSpatialFormat") in (_TWO_DIMENSIONAL, None)
    ]
    shown = np.zeros_like(pixels) if boxes else pixels
    # A file that was resized after the scanner wrote it has regions that no longer fit.
    for left, top, right, bottom in boxes:
        if not (left < right <= pixels.shape[1] and top < bottom <= pixels.shape[0]):
            return pixels
        shown[top : bottom + 1, left : right + 1] = pixels[top : bottom + 1, left : right + 1]
    return shown
