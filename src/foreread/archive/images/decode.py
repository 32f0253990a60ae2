"""Decode an image file, whatever its format, to the frames that a viewer would show."""

from collections.abc import Iterator
from typing import IO

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from foreread.archive.files import kind, opened
from foreread.archive.images.framing import frame
from foreread.archive.images.levels import sampled_frames, to_8_bits, to_rgb
from foreread.errors import FileError
from foreread.study import File, Pixels

# Pillow is held to these, so that a stray file never reaches one of its other decoders.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")


def decode(file: File, longest_side: int = 1024) -> list[Pixels]:
    """An image file's sampled frames, in 8-bit RGB, shrunk to fit `longest_side`."""
    is_dicom = kind(file) == "dicom"
    with opened(file) as stream:
        try:
            if is_dicom:
                from foreread.archive.dicom.pixels import dicom_frames

                return [to_rgb(pixels, longest_side) for pixels in dicom_frames(stream)]
            return [to_rgb(pixels, longest_side) for pixels in _picture_frames(stream)]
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


def middle_frame(file: File) -> Pixels:
    """The scan region of an image, or of the middle of a loop."""
    frames = decode(file)
    return frame(frames[len(frames) // 2])


def _picture_frames(stream: IO[bytes]) -> Iterator[Pixels]:
    with PIL.Image.open(stream, formats=_FORMATS) as picture:
        # A camera's second JPEG frame is a preview, not another view.
        frames = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        for number in sampled_frames(picture.height, picture.width, frames):
            picture.seek(number)
            sampled_frames(picture.height, picture.width, 1)
            deep_colour = picture.mode == "RGB" and frames == 1 and ";16" in str(picture.tile)
            yield (
                _deep_colour(stream)
                if deep_colour
                else _shown(PIL.ImageOps.exif_transpose(picture))
            )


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
