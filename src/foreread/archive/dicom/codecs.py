"""A pydicom decoding plugin on imagecodecs, for every JPEG but the baseline, which Pillow reads.

pydicom's own plugins for lossless and 12-bit JPEG are GPL, or abort the process on a damaged file.
"""

import struct

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

_PLUGIN = "foreread"
# The start-of-frame markers of JPEG and JPEG-LS, after which a stream gives its size.
_FRAME_MARKERS = (0xC0, 0xC1, 0xC2, 0xC3, 0xF7)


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
    _check_size(data, runner.rows, runner.columns)
    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        values = imagecodecs.jpeg2k_decode(data, planar=False)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    elif b"\xff\xd9" not in data[-16:]:  # libjpeg would fill the missing rows with grey
        raise ValueError("the JPEG stream has no end")
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(data)
    else:
        unconverted = "RGB" if runner.samples_per_pixel == 3 else None  # pydicom converts YBR
        values = imagecodecs.jpeg8_decode(data, colorspace=unconverted, outcolorspace=unconverted)
    runner.set_option("bits_allocated", 8 * values.itemsize)
    runner.set_option("planar_configuration", 0)
    return values.tobytes()


def _check_size(data: bytes, rows: int, columns: int) -> None:
    """The decoders allocate whatever a stream claims, so read its claim first."""
    if (start := data.find(b"\xff\x4f\xff\x51", 0, 4096)) >= 0:
        right, bottom, left, top = struct.unpack_from(">IIII", data, start + 8)
        claimed = bottom - top, right - left
    else:
        at = 2
        while data[at + 1] not in _FRAME_MARKERS:
            at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
        claimed = struct.unpack_from(">HH", data, at + 5)
    if claimed != (rows, columns):
        raise ValueError("the compressed image is not of the size that the header gives")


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
