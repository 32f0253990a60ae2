"""The pretrained trunk: one forward pass an image, which every head then shares."""

import hashlib
from functools import cached_property

import numpy as np
import onnxruntime
import PIL.Image

from foreread.study import Floats, Pixels


class Trunk:
    """An exported graph. It runs one image a thread, so no image's result depends on its batch."""

    def __init__(self, graph: bytes) -> None:
        self.graph = graph
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.size: int = self._session.get_inputs()[0].shape[0]
        # The length of each summary in a descriptor. The last describes the image as a whole.
        self.parts: list[int] = [output.shape[0] for output in self._session.get_outputs()]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.graph).hexdigest()[:16]

    def describe(self, pixels: Pixels) -> Floats:
        """The descriptor of an RGB image, rounded as the cache rounds it."""
        square = PIL.Image.fromarray(pixels).resize((self.size,) * 2, PIL.Image.Resampling.BICUBIC)
        outputs = self._session.run(None, {"pixels": np.asarray(square)})
        return np.concatenate(outputs).astype(np.float16).astype(np.float32)
