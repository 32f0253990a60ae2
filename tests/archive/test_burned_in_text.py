import io
import re
import shutil
import subprocess

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import pytest
from making import scan

from foreread.archive.images.framing import frame
from foreread.archive.images.thumbnails import mask_text, thumbnail


def burn(pixels, text, at, size, colour="white"):
    picture = PIL.Image.fromarray(pixels).convert("RGB")
    PIL.ImageDraw.Draw(picture).text(at, text, colour, PIL.ImageFont.load_default(size))
    return np.asarray(picture)


def read_by_ocr(pixels):
    if not shutil.which("tesseract"):
        pytest.skip("tesseract is not installed")
    saved = io.BytesIO()
    PIL.Image.fromarray(pixels).resize((1200, 1000), PIL.Image.Resampling.LANCZOS).save(
        saved, "PNG"
    )
    call = ["tesseract", "stdin", "stdout", "--psm", "11"]
    return subprocess.run(
        call, input=saved.getvalue(), capture_output=True, check=True
    ).stdout.decode()


@pytest.mark.parametrize("banner", [0, 70])
@pytest.mark.parametrize("size", [12, 20, 28])
def test_text_around_the_scan_never_reaches_the_trunk(banner, size):
    screen = np.zeros((600, 800), np.uint8)
    screen[:60] = banner
    screen[80:560, 110:686] = np.kron(scan(), np.ones((2, 2), np.uint8))
    named = [
        burn(burn(screen, name, (20, 12), size), "MI 0.9\nTIs 0.2\nGain 54", (700, 90), size)
        for name in ("EXAMPLE^ONE 12345", "OTHER^TWO 987")
    ]
    assert np.array_equal(*map(frame, named))
    assert frame(named[0]).shape[0] < 450


@pytest.mark.parametrize(("colour", "ground"), [("white", 0), ("yellow", 0), ("black", 150)])
@pytest.mark.parametrize("size", [14, 22, 36])
def test_text_inside_the_scan_is_masked(colour, ground, size):
    rows, columns = np.mgrid[:500, :600]
    tissue = (ground + 45 + 8 * np.sin(rows / 40) * np.cos(columns / 55)).astype(np.uint8)
    burned = burn(tissue, "EXAMPLE PATIENT 481516", (60, 230), size, colour)
    assert "PATIENT" in read_by_ocr(burned)
    written = (burned != tissue[..., None]).any(2)
    assert not mask_text(burned)[written].any()
    assert mask_text(burned).any(2).mean() > 0.8
    stored = np.asarray(PIL.Image.open(io.BytesIO(thumbnail(burned))))
    assert not re.search(r"\w{3}", read_by_ocr(stored))
