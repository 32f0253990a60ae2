import shutil
import subprocess
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import PIL.Image
import pydicom
import pytest
from making import dicom, frames, save_dicom, save_picture, scan
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from foreread.archive.images.framing import frame
from foreread.archive.inventory import take_inventory
from foreread.errors import FileError
from foreread.study import File

GREY = scan()
WIDE = GREY.astype(np.uint16)
COLOUR = np.dstack([GREY, GREY // 2, 255 - GREY])
EXAMPLES = Path(pydicom.__file__).parent / "data" / "test_files"


def shows(path, expected, tolerance=0):
    [pixels] = frames(path)
    expected = expected if expected.ndim == 3 else np.dstack([expected] * 3)
    return np.abs(pixels.astype(int) - expected).max() <= tolerance


@pytest.mark.parametrize("suffix", ["png", "tiff", "bmp"])
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_lossless_formats_give_the_same_pixels(tmp_path, suffix, pixels):
    assert shows(save_picture(tmp_path / f"a.{suffix}", pixels), pixels)


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("scale", [257, 256, 16, 4095 / 255, 4, 1])
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_deep_pictures_are_not_clipped(tmp_path, suffix, scale, pixels):
    deep = np.round(pixels * float(scale)).astype(np.uint16)
    cv2.imwrite(tmp_path / f"a.{suffix}", deep[..., ::-1] if deep.ndim == 3 else deep)
    assert shows(tmp_path / f"a.{suffix}", pixels)


def test_a_narrow_band_of_deep_values_is_stretched(tmp_path):
    assert shows(save_picture(tmp_path / "a.png", WIDE + 32_000), GREY, 1)


def test_transparent_pixels_are_black_whatever_they_hide(tmp_path):
    hidden = np.where(GREY == 0, 200, GREY).astype(np.uint8)
    alpha = np.where(GREY == 0, 0, 255).astype(np.uint8)
    assert shows(save_picture(tmp_path / "a.png", np.dstack([hidden] * 3 + [alpha])), GREY)


@pytest.mark.parametrize("suffix", ["png", "tiff", "jpg"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    options = {"quality": 100} if suffix == "jpg" else {}
    assert shows(
        save_picture(tmp_path / f"a.{suffix}", np.rot90(GREY), exif=exif, **options), GREY, 2
    )


@pytest.mark.parametrize(
    "dataset",
    [
        dicom(GREY),
        dicom(255 - GREY, "MONOCHROME1"),
        dicom(WIDE * 16, bits=12),
        dicom(4095 - WIDE * 16, "MONOCHROME1", 12),
        dicom(4095 - WIDE * 16, "MONOCHROME1", 12, WindowCenter=2048, WindowWidth=4096),
        dicom(WIDE * 257, bits=16),
        dicom(WIDE + 900, bits=12, WindowCenter=[1028, 50], WindowWidth=[256, 9]),
        dicom(WIDE.astype(np.int16) - 128, bits=16, WindowCenter=0, WindowWidth=256),
        dicom(
            WIDE + 100,
            bits=12,
            RescaleSlope=2,
            RescaleIntercept=-1024,
            WindowCenter=-568.5,
            WindowWidth=511,
        ),
        dicom(GREY, WindowCenter=None, WindowWidth=None, RescaleSlope=1, RescaleIntercept=0),
    ],
)
def test_dicom_grey_levels_come_out_as_displayed(tmp_path, dataset):
    assert shows(save_dicom(tmp_path / "IM1", dataset), GREY)


@pytest.mark.parametrize("keyword", ["VOILUTSequence", "ModalityLUTSequence"])
def test_lookup_tables_are_applied(tmp_path, keyword):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [256, 0, 16])
    table.add_new("LUTData", "US", [(255 - n) * 257 for n in range(256)])
    assert shows(save_dicom(tmp_path / "a", dicom(255 - GREY, **{keyword: [table]})), GREY)


def test_ybr_is_converted_once(tmp_path):
    ybr = np.asarray(PIL.Image.fromarray(COLOUR).convert("YCbCr"))
    assert shows(save_dicom(tmp_path / "a", dicom(ybr, "YBR_FULL")), COLOUR, 3)


def test_palette_colour(tmp_path):
    dataset = dicom(GREY, "PALETTE COLOR")
    levels = np.arange(256)
    for name, values in {"Red": levels, "Green": levels // 2, "Blue": 255 - levels}.items():
        dataset.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(
            f"{name}PaletteColorLookupTableData", "OW", (values * 257).astype("<u2").tobytes()
        )
    assert shows(save_dicom(tmp_path / "a", dataset), COLOUR)


@pytest.mark.parametrize("tool", ["dcmcrle", "dcmcjpls", "dcmcjpeg +e1", "dcmcjpeg +el"])
@pytest.mark.parametrize("colour", [False, True])
def test_what_dcmtk_compresses_without_loss(tmp_path, tool, colour):
    if not shutil.which("dcmcjpeg"):
        pytest.skip("dcmtk is not installed")
    save_dicom(tmp_path / "a", dicom(COLOUR, "RGB") if colour else dicom(WIDE * 16, bits=12))
    subprocess.run([*tool.split(), tmp_path / "a", tmp_path / "b"], check=True)
    assert shows(tmp_path / "b", COLOUR if colour else GREY)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (
            uid.JPEG2000Lossless,
            lambda p: imagecodecs.jpeg2k_encode(p, codecformat="j2k", reversible=True),
        ),
        (uid.HTJ2KLossless, lambda p: imagecodecs.htj2k_encode(p, reversible=True)),
        (uid.JPEGExtended12Bit, lambda p: imagecodecs.jpeg8_encode(p, 100, bitspersample=12)),
    ],
)
def test_jpeg_2000_and_12_bit_jpeg(tmp_path, syntax, encode):
    dataset = dicom(WIDE * 16, bits=12)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(encode(WIDE * 16))])
    assert shows(save_dicom(tmp_path / "a", dataset), GREY, 1)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_uncompressed_syntaxes(tmp_path, syntax):
    dataset = dicom(GREY)
    dataset.file_meta.TransferSyntaxUID = syntax
    assert shows(save_dicom(tmp_path / "a", dataset), GREY)


def test_dicom_without_preamble_or_file_meta(tmp_path):
    dataset = dicom(GREY)
    del dataset.file_meta
    dataset.save_as(tmp_path / "IM1", implicit_vr=True, little_endian=True)
    assert shows(tmp_path / "IM1", GREY)


def test_a_cine_loop_is_sampled_from_end_to_end(tmp_path):
    loop = np.stack([np.full((16, 16), n, np.uint8) for n in range(80)])
    sampled = [f[0, 0, 0] for f in frames(save_dicom(tmp_path / "a", dicom(loop)))]
    assert len(sampled) == 16 and sampled == sorted(set(sampled))
    assert set(sampled) >= set(range(4, 80, 8))


def test_pydicoms_own_examples_decode():
    inventory = take_inventory(File(path, path.name) for path in sorted(EXAMPLES.glob("*.dcm")))
    failed = set()
    for file, _ in inventory.dicom:
        try:
            assert all(
                pixels.dtype == np.uint8 and pixels.shape[2] == 3 for pixels in frames(file.path)
            )
        except FileError:
            failed.add(file.name)
    assert len(inventory.dicom) > 45
    # These are broken on purpose.
    assert failed <= {
        "MR_truncated.dcm",
        "JPEG2000-embedded-sequence-delimiter.dcm",
        "JPEG-lossy.dcm",
    }


@pytest.mark.parametrize(
    "name", ["RLE", "bigendian", "implicit", "jp2klossless", "jpeg_ls_lossless"]
)
def test_one_image_in_every_lossless_syntax(name):
    assert shows(EXAMPLES / f"MR_small_{name}.dcm", frames(EXAMPLES / "MR_small.dcm")[0])


def test_real_dicom_files(real):
    pictures = {path.name: frames(path)[0] for path in (real / "dicom").iterdir()}
    assert all(frame(pixels).std() > 10 for pixels in pictures.values())
    chest = pictures["RG1_J2KI.dcm"]  # MONOCHROME1: the spine must be brighter than a lung
    rows, columns = chest.shape[:2]
    assert chest[rows // 2 :, columns // 2].mean() > chest[rows // 3, columns // 3].mean() + 40


def test_only_the_scanners_own_region_is_kept(tmp_path):
    region = Dataset()
    region.update({"RegionSpatialFormat": 1, "RegionLocationMinX0": 0, "RegionLocationMinY0": 20})
    region.update({"RegionLocationMaxX1": 287, "RegionLocationMaxY1": 239})
    [pixels] = frames(save_dicom(tmp_path / "a", dicom(GREY, SequenceOfUltrasoundRegions=[region])))
    assert GREY[:20].any() and not pixels[:20].any()
    assert (pixels[20:, :, 0] == GREY[20:]).all()


@pytest.mark.parametrize("suffix", ["png", "jpg", "tiff", "bmp", "dcm"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.9])
def test_a_truncated_file_is_an_error_and_never_half_a_picture(tmp_path, suffix, kept):
    path = tmp_path / f"a.{suffix}"
    save_dicom(path, dicom()) if suffix == "dcm" else save_picture(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(FileError):
        frames(path)


@pytest.mark.parametrize(
    "name",
    [
        "SC_rgb_jpeg_gdcm",
        "JPGExtended",
        "MR_small_jpeg_ls_lossless",
        "JPEG2000",
        "MR_small_RLE",
        "SC_rgb_jpeg_dcmtk",
    ],
)
def test_damaged_compressed_dicom_never_brings_the_process_down(tmp_path, name):
    whole = (EXAMPLES / f"{name}.dcm").read_bytes()
    start = whole.rindex(b"\xe0\x7f\x10\x00")
    random, refused = np.random.default_rng(0), 0
    for _ in range(40):
        data = bytearray(whole)
        for at in random.integers(start, min(start + 120, len(whole)), 3):
            data[at] = random.integers(256)
        (tmp_path / "a").write_bytes(data)
        try:
            frames(tmp_path / "a")
        except FileError:
            refused += 1
    assert refused
    (tmp_path / "a").write_bytes(whole[: (start + len(whole)) // 2])
    with pytest.raises(FileError):
        frames(tmp_path / "a")
