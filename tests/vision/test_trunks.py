from itertools import product

import numpy as np
import pytest
import torch
import transformers
from making import dicom, save_dicom, save_picture, scan, slow
from tiny import VIT

import foreread
from foreread.archive.phantom.archive import SHOWCASE
from foreread.archive.phantom.images import ORGANS
from foreread.errors import ModelError
from foreread.study import File, Image
from foreread.vision.trunk.cache import ImageCache, cached_trunk
from foreread.vision.trunk.encoding import encode
from foreread.vision.trunk.gpu_graph import in_floating_point
from foreread.vision.trunk.projection import unit
from foreread.vision.trunk.session import Trunk

CONFIGS = {
    "vit": lambda: transformers.ViTConfig(**VIT),
    "convnext": lambda: transformers.ConvNextConfig(hidden_sizes=[8, 16, 24, 32], depths=[1] * 4),
    "dinov3": lambda: transformers.DINOv3ViTConfig(num_register_tokens=4, **VIT),
    "clip": lambda: transformers.CLIPVisionConfig(**VIT),
    "dinov2": lambda: transformers.AutoConfig.from_pretrained(foreread.Plan().trunk),
}
RECOGNISED = 0.9


def folder_for(name, folder):
    torch.manual_seed(0)
    if name in CONFIGS:
        transformers.AutoModel.from_config(CONFIGS[name]()).save_pretrained(folder)
    else:
        import timm  # slow to import, and the quick tier does without it

        timm.models.save_for_hf(timm.create_model(name), folder, safe_serialization=True)
    return str(folder)


@pytest.mark.parametrize(
    "name", ["vit", *slow("convnext", "dinov3", "clip", "test_vit", "test_convnext")]
)
def test_each_architecture_exports_and_its_features_change_with_the_image(tmp_path, name):
    """The weights are random, so this says nothing of what the features are worth."""
    trunk = Trunk(cached_trunk(folder_for(name, tmp_path), 96, (0.5, 0.75)))
    pictures = [scan("abdomen", True), scan("abdomen", True)[:, ::-1], scan("limbs")]
    (first, mirrored, other), patches = trunk.describe([np.dstack([p] * 3) for p in pictures])
    assert patches.shape[1] in (36, 9, 4) and patches.std() > 8
    assert first.shape == (sum(trunk.parts),)
    assert np.isfinite(first).all()
    assert not np.allclose(first, mirrored, atol=0.01)
    assert not np.allclose(first, other, atol=0.01)


def organs_recognised(name):
    """The share of brightened and darkened scans that lie nearest a plain scan of their organ.

    At one brightness even random weights tell the phantom's organs apart.
    """
    plan = foreread.Plan()
    trunk = Trunk(cached_trunk(name, plan.image_size, plan.depths))

    def described(pictures):
        return unit(trunk.describe([np.dstack([pixels] * 3) for pixels in pictures]).descriptors)

    shown = list(product(ORGANS, (0.5, 0.6, 1.8)))
    queries = described(
        (255 * (scan(organ, seed=seed) / 255) ** gamma).astype(np.uint8)
        for seed, (organ, gamma) in enumerate(shown, 1)
    )
    nearest = (queries @ described(map(scan, ORGANS)).T).argmax(1)
    return np.mean([list(ORGANS)[n] == organ for n, (organ, _) in zip(nearest, shown, strict=True)])


def test_the_default_trunk_tells_organs_apart(model):
    assert organs_recognised(model.state.plan.trunk) >= RECOGNISED


@pytest.mark.slow
def test_a_pretrained_timm_trunk_tells_organs_apart():
    assert organs_recognised("timm/resnet18.a1_in1k") >= RECOGNISED


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dinov2", "resnet18"])
def test_the_same_trunks_with_random_weights_do_not(tmp_path, name):
    assert organs_recognised(folder_for(name, tmp_path)) < RECOGNISED - 0.3


def test_a_trunk_that_is_not_one_gets_a_message(tmp_path):
    with pytest.raises(ModelError, match="as an image encoder"):
        cached_trunk(str(tmp_path), 96, (1,))


def test_an_image_is_encoded_once_wherever_it_moves(model, tmp_path, monkeypatch):
    cache = ImageCache(model.trunk)
    paths = [save_picture(tmp_path / name, scan(seed=77)) for name in ("a.png", "b.png")]
    [first] = encode([Image(File(paths[0], "a.png"))], model.trunk, cache)
    monkeypatch.setattr(model.trunk, "describe", None)
    [second] = encode([Image(File(paths[1], "b.png"))], model.trunk, cache)
    assert first.features.patches.size
    assert all(map(np.array_equal, first.features, second.features))


def test_a_loop_is_encoded_again_when_other_frames_are_chosen(model, tmp_path, monkeypatch):
    loop = save_dicom(tmp_path / "a.dcm", dicom(np.stack([scan(seed=n) for n in (78, 79)])))
    images = [Image(File(path, path.name)) for path in (loop, save_picture(tmp_path / "b.png"))]
    cache = ImageCache(model.trunk)
    digests = [encoded.digest for encoded in encode(images, model.trunk, cache)]
    assert list(map(cache.has, digests)) == [True, True]
    monkeypatch.setattr("foreread.vision.trunk.cache._SAMPLING", b"another")
    assert list(map(cache.has, digests)) == [False, True]


def test_the_graph_for_a_gpu_gives_the_same_findings(model, phantom):
    graph = in_floating_point(model.trunk.graph)
    assert b"MatMulInteger" in model.trunk.graph and b"MatMulInteger" not in graph
    floating = foreread.Model(model.contents._replace(trunk=Trunk(graph)))
    drafts = [version.draft(phantom / "images" / SHOWCASE) for version in (model, floating)]
    for ours, theirs in zip(*(draft.sections for draft in drafts), strict=True):
        assert [f.name for f in ours.findings] == [f.name for f in theirs.findings]
        assert ours.confidence == pytest.approx(theirs.confidence, abs=0.03)
