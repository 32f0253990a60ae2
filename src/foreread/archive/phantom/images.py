"""Draw plainly synthetic fetal ultrasound: simple shapes in a speckled fan."""

from collections.abc import Callable

import cv2
import numpy as np

from foreread.study import Pixels

_WIDTH, _HEIGHT = 288, 240
_BONE, _TISSUE, _FLUID = 240, 125, 18  # grey levels


class _Canvas:
    """A picture to draw an organ on. Positions are from the centre of the organ."""

    def __init__(self) -> None:
        self.pixels = np.full((_HEIGHT, _WIDTH), 62, np.uint8)

    def oval(self, x: int, y: int, width: int, height: int, shade: int, outline: int = -1) -> None:
        centre = (_WIDTH // 2 + x, _HEIGHT // 2 + 12 + y)
        cv2.ellipse(self.pixels, centre, (width, height), 0, 0, 360, (shade,), outline)

    def line(self, x0: int, y0: int, x1: int, y1: int, shade: int, width: int) -> None:
        x, y = _WIDTH // 2, _HEIGHT // 2 + 12
        cv2.line(self.pixels, (x + x0, y + y0), (x + x1, y + y1), (shade,), width)


def _face(canvas: _Canvas, abnormal: bool) -> None:
    canvas.oval(0, 0, 52, 66, 150)
    for side in (-1, 1):
        canvas.oval(22 * side, -24, 11, 11, _FLUID)
        canvas.oval(6 * side, 6, 4, 4, _FLUID)
    canvas.line(-28, 30, 28, 30, _BONE, 12)
    if abnormal:
        canvas.line(2, 8, 2, 56, _FLUID, 20)


def _head(canvas: _Canvas, abnormal: bool) -> None:
    canvas.oval(0, 0, 76, 56, _TISSUE)
    canvas.oval(0, 0, 76, 56, _BONE, 6)
    canvas.line(-70, 0, 70, 0, 200, 2)
    for side in (-1, 1):
        canvas.oval(8, 24 * side, *((44, 17) if abnormal else (22, 4)), _FLUID)


def _heart(canvas: _Canvas, abnormal: bool) -> None:
    if abnormal:
        canvas.oval(0, 0, 68, 68, _FLUID)
    canvas.oval(0, 0, 48, 48, 185)
    for side in (-1, 1):
        canvas.oval(19 * side, -17, 14, 18, _FLUID)
        canvas.oval(18 * side, 22, 13, 12, _FLUID)


def _abdomen(canvas: _Canvas, abnormal: bool) -> None:
    canvas.oval(0, 0, 66, 62, 140)
    canvas.oval(0, 48, 9, 9, _BONE)
    canvas.oval(-30, -4, 15, 9, _FLUID)
    if abnormal:
        canvas.oval(26, -14, 27, 27, _FLUID)


def _limbs(canvas: _Canvas, abnormal: bool) -> None:
    canvas.oval(0, 0, 92, 34, 105)
    if abnormal:
        canvas.line(-34, 12, 0, -12, _BONE, 10)
        canvas.line(0, -12, 34, 12, _BONE, 10)
    else:
        canvas.line(-70, 0, 70, 0, _BONE, 10)


def _placenta(canvas: _Canvas, abnormal: bool) -> None:
    canvas.oval(0, 50, 110, 52, _FLUID)
    canvas.oval(0, -24, 96, 44, 165)
    for x, y in ((-46, -22), (0, -36), (42, -16)) if abnormal else ():
        canvas.oval(x, y, 16, 13, _FLUID)


ORGANS: dict[str, Callable[[_Canvas, bool], None]] = {
    "face": _face,
    "head": _head,
    "heart": _heart,
    "abdomen": _abdomen,
    "limbs": _limbs,
    "placenta": _placenta,
}


def draw(organ: str, abnormal: bool, random: np.random.Generator) -> Pixels:
    canvas = _Canvas()
    ORGANS[organ](canvas, abnormal)
    pose = cv2.getRotationMatrix2D(
        (_WIDTH / 2, _HEIGHT / 2), random.uniform(-18, 18), random.uniform(0.88, 1.08)
    )
    pose[:, 2] = pose[:, 2] + random.uniform(-9, 9, 2)
    posed = cv2.warpAffine(canvas.pixels, pose, (_WIDTH, _HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    speckle = cv2.GaussianBlur(random.rayleigh(0.8, (_HEIGHT, _WIDTH)), (0, 0), 1.2, sigmaY=0.6)
    echo = cv2.GaussianBlur(posed, (0, 0), 1.5) * speckle * random.uniform(0.85, 1.1)
    fan = np.zeros_like(posed)
    cv2.ellipse(fan, (_WIDTH // 2, -40), (274, 274), 0, 54, 126, (1,), -1)
    fan[:26] = 0
    picture: Pixels = np.clip(echo * fan, 0, 255).astype(np.uint8)
    cv2.putText(picture, "SYNTHETIC PHANTOM", (6, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.35, (255,))
    return picture
