"""Where PyTorch runs: the best device there is, and its precision."""

import torch


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def precision() -> torch.dtype:
    halved = torch.cuda.is_available() and torch.cuda.is_bf16_supported()
    return torch.bfloat16 if halved else torch.float32
