"""Cut a picture down to the scan itself, without borders, banners or the text around it."""

import cv2
import numpy as np

from foreread.study import Pixels

# The outline is found on a copy of this size, so the sizes below hold at any resolution.
_WORKING_SIDE = 192
# Grey levels from the border's own that still count as border, since compression disturbs it.
_BACKGROUND_TOLERANCE = 5
# Wider than a line of burned-in text at the working size, narrower than any scan.
_TEXT_HEIGHT = 9
# A share of the picture. A smaller region may be a mere bright spot, so nothing is cut.
_SMALLEST_SCAN = 0.04
# A share of the largest region. A second view is kept, and a logo or a grey scale is not.
_SMALLEST_PANE = 0.15


def frame(pixels: Pixels) -> Pixels:
    return framed(pixels)[0]


def framed(pixels: Pixels) -> tuple[Pixels, tuple[slice, slice]]:
    """The scan region of `pixels`, black outside its outline, and where it was cut from.

    Only the pixels decide, so one picture is framed alike in every file format. A picture with
    no recognisable scan region is returned whole.
    """
    height, width = pixels.shape[:2]
    small = cv2.resize(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY),
        (_WORKING_SIDE, _WORKING_SIDE),
        interpolation=cv2.INTER_AREA,
    )
    scan = _scan_mask(np.asarray(small, np.uint8))
    if scan.mean() < _SMALLEST_SCAN:
        return pixels, np.s_[:, :]
    edges, _ = cv2.findContours(scan, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = np.zeros_like(scan)
    cv2.fillConvexPoly(outline, cv2.convexHull(np.concatenate(edges)), 1)
    mask = cv2.resize(outline, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    x, y, w, h = cv2.boundingRect(mask)
    box = np.s_[y : y + h, x : x + w]
    return np.asarray(cv2.bitwise_and(pixels[box], pixels[box], mask=mask[box]), np.uint8), box


def _scan_mask(gray: Pixels) -> Pixels:
    rim = np.concatenate([gray[0], gray[-1], gray[:, 0], gray[:, -1]])
    background = int(np.bincount(rim).argmax())
    square = np.ones((3, 3), np.uint8)
    # A banner is filled with one exact value; tissue never is.
    level = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((3, 9), np.uint8)) == 0
    painted = cv2.dilate(level.astype(np.uint8), square, iterations=1).astype(bool)
    differs = np.abs(gray.astype(np.int16) - background) > _BACKGROUND_TOLERANCE
    solid = cv2.morphologyEx(
        (differs & ~painted).astype(np.uint8),
        cv2.MORPH_OPEN,
        np.ones((_TEXT_HEIGHT, _TEXT_HEIGHT), np.uint8),
        borderValue=(0,),
    )
    count, parts, stats, _ = cv2.connectedComponentsWithStats(solid)
    areas = stats[:, cv2.CC_STAT_AREA].copy()
    areas[0] = 0
    kept = (areas >= _SMALLEST_PANE * areas.max()) & (np.arange(count) > 0)
    return np.asarray(kept[parts], np.uint8)
