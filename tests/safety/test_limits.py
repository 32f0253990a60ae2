"""Each refusal comes from a real process with a cap on its memory."""

import json
import resource
import struct
import subprocess
import sys
import zipfile
import zlib

import imagecodecs
import numpy as np
import pytest
from making import command, dicom, save_dicom, save_picture, scan
from pydicom import uid
from pydicom.encaps import encapsulate

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="memory is capped and read as on Linux"
)

GIGABYTE = 1 << 30


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (3 * GIGABYTE // 2,) * 2)


def huge_png(path, side):
    data = bytearray(save_picture(path).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)


def test_input_past_a_limit_is_refused_and_the_batch_goes_on(model_folder, tmp_path):
    huge_png(tmp_path / "wide.png", 8_000)
    huge_png(tmp_path / "wider.png", 90_000)
    save_dicom(tmp_path / "wide.dcm", dicom(Rows=60_000, Columns=60_000))
    save_dicom(tmp_path / "long.dcm", dicom(NumberOfFrames=2_000_000))
    deflated = dicom(np.zeros((16_000, 16_000), np.uint8), Rows=16, Columns=16)
    deflated.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    save_dicom(tmp_path / "deflated.dcm", deflated)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("a.png", bytes(300_000_000))
    (tmp_path / "many").mkdir()
    for n in range(2_001):
        (tmp_path / "many" / f"{n}.png").touch()
    studies = sorted(tmp_path.iterdir())
    good = save_picture(tmp_path / "good.png")
    done = command("draft", model_folder, *studies, good, "--format", "jsonl", preexec_fn=capped)
    *refused, drafted = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, drafted["status"], len(refused)) == (1, "drafted", len(studies))
    for draft in refused:
        assert draft["status"] == "unreadable"
        assert "limit" in draft["warnings"][0]


@pytest.mark.parametrize(
    ("syntax", "marker", "at", "size"),
    [(uid.JPEGLosslessSV1, b"\xff\xc3", 5, ">HH"), (uid.JPEG2000Lossless, b"\xff\x51", 6, ">II")],
)
def test_a_stream_larger_than_its_dicom_header_says_is_not_decoded(
    model_folder, tmp_path, syntax, marker, at, size
):
    jpeg = syntax == uid.JPEGLosslessSV1
    stream = bytearray(
        imagecodecs.jpeg8_encode(scan(), lossless=True)
        if jpeg
        else imagecodecs.jpeg2k_encode(scan(), codecformat="j2k")
    )
    struct.pack_into(size, stream, stream.index(marker) + at, 60_000, 60_000)
    dataset = dicom(PixelData=encapsulate([bytes(stream)]))
    dataset.file_meta.TransferSyntaxUID = syntax
    done = command(
        "draft", model_folder, save_dicom(tmp_path / "a.dcm", dataset), preexec_fn=capped
    )
    assert done.returncode == 1
    assert "size that the header gives" in done.stdout


@pytest.mark.slow
def test_a_study_of_500_images_drafts_in_under_one_and_a_half_gigabytes(model_folder, tmp_path):
    large = save_picture(tmp_path / "0.png", np.kron(scan(), np.ones((4, 4), np.uint8)))
    for n in range(1, 500):
        (tmp_path / f"{n}.png").hardlink_to(large)
    script = (
        "import foreread, sys; draft = foreread.load(sys.argv[1]).draft(sys.argv[2]); "
        "print(len(draft.sections[0].images), "
        "open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, model_folder, tmp_path], capture_output=True, check=True
    )
    images, kilobytes = map(int, done.stdout.split())
    print(f"{kilobytes * 1024 / 1e9:.2f} GB for {images} images")
    assert images == 500
    assert kilobytes * 1024 < 1.5e9
