"""Decode an image file, whatever its format, to the frames that a viewer would show."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFile
import PIL.ImageOps

from foreread.archive.files import kind, opened
from foreread.archive.images.framing import frame
from foreread.archive.images.levels import check_size, to_8_bits, to_rgb
from foreread.archive.images.sampling import FrameReader, sampled_frames
from foreread.errors import FileError
from foreread.study import File, Pixels

# Pillow is held to these, so that a stray file never reaches one of its other decoders.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")
# In pixels: more than any trunk takes, even once the scan is cut out of the picture.
_LONGEST_SIDE = 1024


def decode(file: File, longest_side: int = _LONGEST_SIDE) -> list[Pixels]:
    """An image file's sampled frames, in 8-bit RGB, shrunk to fit `longest_side`."""
    with _frames(file) as (count, read):
        return [to_rgb(pixels, longest_side) for pixels in read(sampled_frames(count, read))]


def middle_frame(file: File) -> Pixels:
    """The scan region of an image, or of the middle of a loop."""
    with _frames(file) as (count, read):
        [pixels] = read([count // 2])
    return frame(to_rgb(pixels, _LONGEST_SIDE))


@contextmanager
def _frames(file: File) -> Iterator[tuple[int, FrameReader]]:
    """How many frames a file has, and a way to read them. Any failure becomes a `FileError`."""
    is_dicom = kind(file) == "dicom"
    with opened(file) as stream:
        try:
            if is_dicom:
                from foreread.archive.dicom.pixels import dicom_frames

                yield dicom_frames(stream)
            else:
                with PIL.Image.open(stream, formats=_FORMATS) as picture:
                    yield _picture_frames(picture, stream)
        except FileError:
            raise
        except PIL.Image.DecompressionBombError as error:
            raise FileError("it has more pixels than the limit") from error
        except PIL.UnidentifiedImageError as error:
            raise FileError("it is damaged, or is not an image") from error
        except Exception as error:  # each codec has its own errors for a damaged file
            raise FileError(
                f"it is damaged or cut short ({' '.join(str(error).split())[:200]})"
            ) from error


def _picture_frames(picture: PIL.ImageFile.ImageFile, stream: IO[bytes]) -> tuple[int, FrameReader]:
    # A camera's second JPEG frame is a preview, not another view.
    count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
    check_size(picture.height, picture.width, count)

    def read(numbers: Sequence[int]) -> Iterator[Pixels]:
        for number in numbers:
            picture.seek(number)
            check_size(picture.height, picture.width)
            deep_colour = picture.mode == "RGB" and count == 1 and ";16" in str(picture.tile)
            yield (
                _deep_colour(stream)
                if deep_colour
                else _shown(PIL.ImageOps.exif_transpose(picture))
            )

    return count, read


def _deep_colour(stream: IO[bytes]) -> Pixels:
    """Pillow keeps only the top byte of 16-bit colour, which blacks out 12-bit data."""
    stream.seek(0)
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
    values = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), flags)
    if values is None:
        raise FileError("it is damaged or cut short")
    return to_8_bits(values[..., ::-1])


def _shown(picture: PIL.Image.Image) -> Pixels:
    if picture.mode.startswith(("I", "F")):
        return to_8_bits(np.asarray(picture))
    if picture.has_transparency_data:
        backdrop = PIL.Image.new("RGBA", picture.size, "black")
        picture = PIL.Image.alpha_composite(backdrop, picture.convert("RGBA"))
    return np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))
