"""Time drafting beside a bare DINOv2-small encoder loop in PyTorch, on the same images.

    python benchmarks/speed.py MODEL ARCHIVE [--studies N] [--rounds N]

The baseline only decodes and encodes. foreread does that and writes the drafts. The two take
turns, and each figure is the median of the rounds.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


def load_encoder() -> Callable[[list[str]], None]:
    import numpy as np
    import torch
    from PIL import Image
    from transformers import AutoModel

    encoder = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    @torch.inference_mode()
    def encode(paths: list[str]) -> None:
        for start in range(0, len(paths), 8):
            pictures = [
                Image.open(path).convert("RGB").resize((224, 224))
                for path in paths[start : start + 8]
            ]
            encoder(torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 127.5 - 1)

    return encode


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True)


def main() -> None:
    import foreread
    from foreread.archive.reading import read_archive

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--studies", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    tests = [study for study in read_archive(arguments.archive).studies if study.split == "test"]
    model, encode = foreread.load(arguments.model), load_encoder()

    def compare(count: int) -> None:
        folders = [study.images[0].file.path.parent for study in tests[:count]]
        images = [str(image.file.path) for study in tests[:count] for image in study.images]
        pairs = {
            "Python, loaded": (lambda: list(model.draft_all(folders)), lambda: encode(images)),
            "command, whole process": (
                lambda: process("-m", "foreread", "draft", arguments.model, *folders),
                lambda: process(__file__, "--encode", *images),
            ),
        }
        for name, pair in pairs.items():
            rounds = [[seconds(work) for work in pair] for _ in range(arguments.rounds)]
            own, baseline = map(statistics.median, zip(*rounds, strict=True))
            ratio = statistics.median(theirs / ours for ours, theirs in rounds)
            print(
                f"| {name} | {count} | {len(images)} | {own:.2f} | {baseline:.2f} | {ratio:.1f} |",
                flush=True,
            )

    print("| interface | studies | images | foreread, s | baseline, s | ratio |")
    compare(1)
    compare(arguments.studies)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--encode"]:
        load_encoder()(sys.argv[2:])
    else:
        main()
