"""A pydicom decoding plugin on imagecodecs, for every JPEG but the baseline, which Pillow reads.

pydicom's own plugins for lossless and 12-bit JPEG are GPL, or abort the process on a damaged file.
"""

from typing import Any

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

_PLUGIN = "foreread"


def plugin_for(syntax: uid.UID) -> str:
    """One decoder for each syntax, so that the pixels do not depend on what else is installed."""
    if syntax == uid.JPEGBaseline8Bit:
        return "pillow"
    if not is_available(syntax):
        return "pydicom" if syntax == uid.RLELossless else ""
    return _PLUGIN


def is_available(syntax: str) -> bool:
    return syntax in _SYNTAXES


def decode_frame(data: bytes, runner: DecodeRunner) -> bytes:
    # A stream that claims more pixels than the header does not fit this buffer, and is refused.
    buffer: Any = bytearray(runner.rows * runner.columns * runner.samples_per_pixel * 4)
    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        values = imagecodecs.jpeg2k_decode(data, planar=False, out=buffer)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    elif b"\xff\xd9" not in data[-16:]:  # libjpeg would fill the missing rows with grey
        raise ValueError("the JPEG stream has no end")
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(data, out=buffer)
    else:
        unconverted = "RGB" if runner.samples_per_pixel == 3 else None  # pydicom converts YBR
        values = imagecodecs.jpeg8_decode(
            data, colorspace=unconverted, outcolorspace=unconverted, out=buffer
        )
    if values.shape[:2] != (runner.rows, runner.columns):
        raise ValueError("the compressed image is not of the size that the header gives")
    runner.set_option("bits_allocated", 8 * values.itemsize)
    runner.set_option("planar_configuration", 0)
    return values.tobytes()


_SYNTAXES = (
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEGLSNearLossless,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
)
for _syntax in _SYNTAXES:
    get_decoder(_syntax).add_plugin(_PLUGIN, (__name__, decode_frame.__name__))
