"""Where in an image the attention heads find a label."""

import math

import cv2
import numpy as np

from foreread.archive.images.decode import decode
from foreread.archive.images.framing import framed
from foreread.errors import ModelError
from foreread.model.state import ModelState
from foreread.study import File, Floats
from foreread.vision.heads.attention import Attention
from foreread.vision.heads.linear import sigmoid
from foreread.vision.trunk.session import Trunk


def heat_map(
    file: File, number: int, trunk: Trunk, state: ModelState, attention: Attention, column: int
) -> Floats:
    """Each patch's share of the attention, dimmed where the patch itself votes against."""
    frames = decode(file)
    if number >= len(frames):
        raise ModelError("The image has no such frame.")
    scan, box = framed(frames[number])
    descriptors, patches = trunk.describe([scan])
    modality = state.modality_of(state.projection(descriptors[0]), patches)
    weights, votes = (part[..., column] for part in attention.patch_scores(patches, modality))
    share = (weights / weights.sum(1, keepdims=True)).mean(0)
    heat = share / share.max() * sigmoid(votes + attention.bias[:, column, None]).mean(0)
    grid = heat.reshape(math.isqrt(len(heat)), -1)
    whole = np.zeros(frames[number].shape[:2], np.float32)
    whole[box] = cv2.resize(grid, scan.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    return whole
