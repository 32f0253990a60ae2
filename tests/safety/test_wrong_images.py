from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
import pydicom
from making import save_picture, scan
from sklearn.datasets import load_sample_images
from studies import drafts_of, held_out_studies, scans, share

import foreread
from foreread.vision.trunk.cache import ImageCache


def having(model, paths, status):
    return share(status, (draft.status == status for draft in model.draft_all(paths)))


def test_a_chest_model_refuses_other_modalities(chest_model, real):
    others = [
        path
        for name in ("ultrasound", "eye", "fetal-planes")
        for path in sorted((real / name / "images").iterdir())[:40]
    ]
    assert having(chest_model, others, "refused") >= 0.99


def photographs_blanks_and_noise(folder):
    random = np.random.default_rng(0)
    photos = [
        p[:, start : start + 400] for p in load_sample_images().images for start in (0, 120, 240)
    ]
    pictures = [*photos, *(photo[..., 1] for photo in photos)]
    pictures += [np.full((300, 300), level, np.uint8) for level in (0, 128, 255)]
    pictures += [
        random.integers(0, top, (side, side), np.uint8)
        for side in (16, 224, 900)
        for top in (4, 256)
    ]
    return [save_picture(folder / f"{n}.png", pixels) for n, pixels in enumerate(pictures)]


def test_a_chest_model_refuses_photographs_blanks_and_noise(chest_model, tmp_path):
    assert having(chest_model, photographs_blanks_and_noise(tmp_path), "refused") == 1


def test_a_phantom_model_refuses_photographs_blanks_and_noise(model, tmp_path):
    assert having(model, photographs_blanks_and_noise(tmp_path), "refused") == 1


def test_a_phantom_model_refuses_other_modalities(model):
    examples = Path(pydicom.__file__).parent / "data" / "test_files"
    assert having(model, [examples / "CT_small.dcm", examples / "MR_small.dcm"], "refused") == 1


def test_one_phantom_image_opens_its_own_section_and_no_other(model, tmp_path):
    for seed, (organ, abnormal) in enumerate(product(model.organs, (False, True)), 600):
        draft = model.draft(save_picture(tmp_path / f"{seed}.png", scan(organ, abnormal, seed)))
        assessed = [s.name for s in draft.sections[:-1] if s.state != "not_assessed"]
        assert assessed == [organ.capitalize()]


def from_another_hospital(pictures, folder):
    """With contrast, crop, border and resolution changed."""
    random = np.random.default_rng(0)
    for n, path in enumerate(pictures):
        pixels = np.asarray(PIL.Image.open(path)) / 255
        gamma, gain = np.exp(random.uniform(-0.6, 0.6)), random.uniform(0.6, 0.9)
        pixels = pixels**gamma * gain + random.uniform(0, 0.1)
        top, left, bottom, right = random.integers(1, len(pixels) // 10 + 1, 4)
        picture = PIL.Image.fromarray((255 * pixels[top:-bottom, left:-right]).astype(np.uint8))
        picture = PIL.ImageOps.expand(
            picture, int(random.integers(60)), int(random.choice([0, 60, 255]))
        )
        PIL.ImageOps.scale(picture, random.uniform(0.35, 2.5)).save(folder / f"{n}.jpg")
        yield folder / f"{n}.jpg"


def test_a_phantom_model_drafts_its_own_kind_with_another_gain_and_resolution(model, tmp_path):
    paths = scans(tmp_path, "head", False, 10)
    for path in paths:
        dimmed = PIL.Image.open(path).point(lambda level: 0.75 * level)
        PIL.ImageOps.scale(PIL.ImageOps.expand(dimmed, 30), 1.5).save(path)
    assert having(model, paths, "drafted") == 1


def test_a_chest_model_drafts_its_own_kind_from_here_and_from_another_hospital(
    chest_model, real, tmp_path
):
    films = [study.images[0].file.path for study in held_out_studies(real / "tb")]
    others = [*from_another_hospital(films, tmp_path), real / "dicom" / "RG1_J2KI.dcm"]
    assert having(chest_model, films, "drafted") >= 0.99
    assert having(chest_model, others, "drafted") >= 0.95


def test_misrouted_images_hardly_ever_give_findings_for_an_organ_that_was_not_examined(
    ultrasound_model, ultrasound, real, scorer
):
    drafts = drafts_of(ultrasound_model, held_out_studies(ultrasound))
    scores = scorer["score"](real / "ultrasound", {draft.study_id: draft.text for draft in drafts})
    print(f"{scores['unimaged_findings']} unimaged findings in {len(drafts)} studies")
    assert scores["recall"] > 0 and scores["unimaged_findings"] <= 4


def test_the_router_tells_fetal_planes_apart(real):
    archive = real / "fetal-planes"
    accuracy = foreread.evaluate(foreread.train(archive), archive).model["router_accuracy"]
    print(f"{accuracy.value:.4f} of the images are routed rightly")
    assert accuracy.value >= 0.988


def test_one_image_of_an_organ_is_enough_for_its_section(ultrasound_model, ultrasound):
    """Each test study keeps one of the images of one of its organs, and all its others."""
    random = np.random.default_rng(0)
    cache = ImageCache(ultrasound_model.trunk)
    router = ultrasound_model.state.organ_router
    tests = held_out_studies(ultrasound)
    thinned, wanted = [], []
    for study, observation in ultrasound_model.observe(tests, cache):
        if observation.set_aside:
            continue
        examined = [n for n, name in enumerate(router.names) if f"{name}：" in study.report]
        organ = random.choice(examined)
        # Test images have no organ label. Every organ has two, so they are its likeliest two.
        likeliest = np.argsort([-image.chances[organ] for image in observation.images])[:2]
        dropped = observation.images[random.choice(likeliest)].image
        thinned.append(replace(study, images=tuple(i for i in study.images if i != dropped)))
        wanted.append(organ)
    opened = [
        any(image.organ == organ for image in observation.images)
        for organ, (_, observation) in zip(
            wanted, ultrasound_model.observe(thinned, cache), strict=True
        )
    ]
    print(f"{sum(opened)} of {len(opened)} lone images have their section")
    assert np.mean(opened) >= 0.95
