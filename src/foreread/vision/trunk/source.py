"""Which library a pretrained image model comes from, told without importing either."""

from pathlib import Path


def is_timm(name: str) -> bool:
    """Whether a name or folder is timm's. Any other is taken to be transformers'."""
    config = Path(name) / "config.json"
    if config.is_file():
        return '"pretrained_cfg"' in config.read_text("utf-8")
    return name.startswith(("timm/", "hf-hub:")) or ("/" not in name and not Path(name).exists())
