import numpy as np
import pytest
import timm
import torch
import transformers
from making import save_picture, scan

from foreread.errors import ModelError
from foreread.study import File, Image
from foreread.vision.cache import DescriptorCache, cached_trunk
from foreread.vision.encoding import encode

VIT = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
CONFIGS = {
    "vit": lambda: transformers.ViTConfig(**VIT),
    "convnext": lambda: transformers.ConvNextConfig(hidden_sizes=[8, 16, 24, 32], depths=[1] * 4),
    "dinov3": lambda: transformers.DINOv3ViTConfig(num_register_tokens=4, **VIT),
    "clip": lambda: transformers.CLIPVisionConfig(**VIT),
}


def folder_for(name, folder):
    torch.manual_seed(0)
    if name in CONFIGS:
        transformers.AutoModel.from_config(CONFIGS[name]()).save_pretrained(folder)
    else:
        timm.models._hub.save_for_hf(timm.create_model(name), folder, safe_serialization=True)
    return str(folder)


@pytest.mark.parametrize("name", [*CONFIGS, "test_vit", "test_convnext", "timm/resnet18.a1_in1k"])
def test_any_trunk_tells_organs_apart_and_sides_too(tmp_path, name):
    trunk = cached_trunk(name if "/" in name else folder_for(name, tmp_path), 96, (0.5, 0.75))
    pictures = [scan("abdomen", True), scan("abdomen", True)[:, ::-1], scan("limbs")]
    first, mirrored, other = (trunk.describe(np.dstack([pixels] * 3)) for pixels in pictures)
    assert first.shape == (sum(trunk.parts),)
    assert np.isfinite(first).all()
    assert not np.allclose(first, mirrored, atol=0.01)
    assert not np.allclose(first, other, atol=0.01)


def test_a_trunk_that_is_not_one_gets_a_message(tmp_path):
    with pytest.raises(ModelError, match="as the trunk"):
        cached_trunk(str(tmp_path), 96, (1,))


def test_an_image_is_encoded_once_wherever_it_moves(model, tmp_path, monkeypatch):
    cache = DescriptorCache(model.trunk)
    paths = [save_picture(tmp_path / name, scan(seed=77)) for name in ("a.png", "b.png")]
    [first] = encode([Image(File(paths[0], "a.png"))], model.trunk, cache)
    monkeypatch.setattr(model.trunk, "describe", None)
    [second] = encode([Image(File(paths[1], "b.png"))], model.trunk, cache)
    assert first.descriptors.size
    assert np.array_equal(first.descriptors, second.descriptors)
