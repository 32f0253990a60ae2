"""The pretrained trunk: one forward pass an image, which every head then shares."""

import hashlib
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
import PIL.Image

from foreread.archive.images.decode import decode
from foreread.archive.images.framing import frame
from foreread.runtime.parallel import cores
from foreread.study import File, Floats, Patches, Pixels

# The name of the graph's output of patches. Every other output is a summary.
PATCHES = "patches"
_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class Features(NamedTuple):
    """What the trunk gives for an image: for each frame, a descriptor and a row for each patch."""

    descriptors: Floats
    patches: Patches


class Trunk:
    """The pretrained image model that every head shares, as an ONNX graph.

    It runs one image a thread, so no image's result depends on its batch.
    """

    def __init__(self, graph: bytes) -> None:
        self.graph, self.threads = graph, cores()
        self._session = _session(graph)
        self.size: int = self._session.get_inputs()[0].shape[0]
        shapes = {output.name: output.shape for output in self._session.get_outputs()}
        rows, columns, channels = shapes.pop(PATCHES, (0, 0, 0))
        self.patch_shape: tuple[int, int] = rows * columns, channels
        # The length of each summary in a descriptor. The last describes the image as a whole.
        self.parts: list[int] = [length for (length,) in shapes.values()]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.graph).hexdigest()[:16]

    def read(self, file: File) -> Features:
        """Of each sampled frame that is not blank."""
        shown = map(frame, decode(file))
        return self.describe([pixels for pixels in shown if cv2.meanStdDev(pixels)[1].any()])

    def describe(self, frames: list[Pixels]) -> Features:
        """Of RGB images. Descriptors are rounded as the cache rounds them."""
        descriptors = np.empty((len(frames), sum(self.parts)), np.float16)
        patches = np.empty((len(frames), *self.patch_shape), np.int8)
        for n, pixels in enumerate(frames):
            outputs = self._session.run(None, {"pixels": square(pixels, self.size)})
            descriptors[n] = np.concatenate(outputs[: len(self.parts)])
            if patches.size:
                patches[n] = outputs[-1].reshape(self.patch_shape)
        return Features(descriptors.astype(np.float32), patches)


def square(pixels: Pixels, size: int) -> Pixels:
    return np.asarray(
        PIL.Image.fromarray(pixels).resize((size, size), PIL.Image.Resampling.BICUBIC)
    )


def _session(graph: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if _GPU in onnxruntime.get_available_providers():
        from foreread.vision.trunk.gpu_graph import in_floating_point

        onnxruntime.preload_dlls()
        session = onnxruntime.InferenceSession(in_floating_point(graph), options, [_GPU, _CPU])
        if _GPU in session.get_providers():
            return session
    return onnxruntime.InferenceSession(graph, options, [_CPU])
