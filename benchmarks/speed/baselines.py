"""What foreread is timed against. As a script: NAME PATH..."""

import hashlib
import sys
from pathlib import Path


def picture(path):
    from PIL import Image

    if str(path).endswith(".dcm"):
        import pydicom

        return Image.fromarray(pydicom.dcmread(path).pixel_array).convert("RGB")
    return Image.open(path).convert("RGB")


def loop(*models):
    """Decodes, and passes each image through each model in stock PyTorch, eight at a time."""
    import numpy as np
    import torch

    @torch.inference_mode()
    def encode(paths):
        for start in range(0, len(paths), 8):
            pictures = [picture(path).resize((224, 224)) for path in paths[start : start + 8]]
            scaled = (np.stack(pictures) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
            pixels = torch.tensor(scaled.transpose(0, 3, 1, 2), dtype=torch.float32)
            for model in models:
                model.eval()(pixels)

    return encode


def encoder():
    from transformers import AutoModel

    return loop(AutoModel.from_pretrained("facebook/dinov2-small"))


def papers_encoders():
    """ViT-B/16 and ConvNeXt-B, with random weights."""
    import transformers as t

    base = t.ConvNextConfig(depths=[3, 3, 27, 3], hidden_sizes=[128, 256, 512, 1024])
    return loop(t.ViTModel(t.ViTConfig()), t.ConvNextModel(base))


def decoder():
    return lambda paths: (
        [(hashlib.sha256(Path(p).read_bytes()), picture(p)) for p in paths] and None
    )


def counter():
    """Counting each report's character 1- to 4-grams, the first step of any keyword labeller."""
    import csv

    from sklearn.feature_extraction.text import CountVectorizer

    def count(paths):
        with open(paths[0], encoding="utf-8") as table:
            reports = [row["report"] for row in csv.DictReader(table)]
        CountVectorizer(analyzer="char", ngram_range=(1, 4)).fit_transform(reports)

    return count


if __name__ == "__main__":
    {"encoder": encoder, "decoder": decoder, "counter": counter}[sys.argv[1]]()(sys.argv[2:])
