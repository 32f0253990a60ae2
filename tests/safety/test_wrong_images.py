from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
import pydicom
from making import read_rows, save_picture, scan
from sklearn.datasets import load_sample_images

import foreread
from foreread.archive.read import read_archive
from foreread.vision.trunk.cache import ImageCache


def held_out(archive):
    return [
        archive / "images" / row["study_id"]
        for row in read_rows(archive / "reports.csv")
        if row["split"] == "test"
    ]


def share(model, paths, status):
    statuses = [draft.status for draft in model.draft_all(paths)]
    print(f"{statuses.count(status)} of {len(statuses)} {status}")
    return statuses.count(status) / len(statuses)


def test_a_chest_model_refuses_other_modalities(chest_model, real):
    others = [
        path
        for name in ("ultrasound", "eye", "fetal-planes")
        for path in sorted((real / name / "images").iterdir())[:40]
    ]
    assert share(chest_model, others, "refused") >= 0.99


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
    assert share(chest_model, photographs_blanks_and_noise(tmp_path), "refused") == 1


def test_a_phantom_model_refuses_photographs_blanks_and_noise(model, tmp_path):
    assert share(model, photographs_blanks_and_noise(tmp_path), "refused") == 1


def test_a_phantom_model_refuses_other_modalities(model):
    examples = Path(pydicom.__file__).parent / "data" / "test_files"
    assert share(model, [examples / "CT_small.dcm", examples / "MR_small.dcm"], "refused") == 1


def test_one_phantom_image_opens_its_own_section_and_no_other(model, tmp_path):
    for seed, (organ, abnormal) in enumerate(product(model.organs, (False, True)), 600):
        draft = model.draft(save_picture(tmp_path / f"{seed}.png", scan(organ, abnormal, seed)))
        assessed = [s.name for s in draft.sections[:-1] if s.state != "not_assessed"]
        assert assessed == [organ.capitalize()]


def test_a_chest_model_drafts_its_own_kind_from_here_and_from_another_hospital(
    chest_model, real, tmp_path
):
    random = np.random.default_rng(0)
    studies = held_out(real / "tb")
    for study in studies:
        pixels = np.asarray(PIL.Image.open(next(study.iterdir()))) / 255
        pixels = pixels ** np.exp(random.uniform(-0.6, 0.6)) * random.uniform(
            0.6, 0.9
        ) + random.uniform(0, 0.1)
        top, left, bottom, right = random.integers(1, 52, 4)
        picture = PIL.Image.fromarray((255 * pixels[top:-bottom, left:-right]).astype(np.uint8))
        picture = PIL.ImageOps.expand(
            picture, int(random.integers(60)), int(random.choice([0, 60, 255]))
        )
        PIL.ImageOps.scale(picture, random.uniform(0.35, 2.5)).save(tmp_path / f"{study.name}.jpg")
    assert share(chest_model, studies, "drafted") >= 0.99
    assert (
        share(chest_model, [*tmp_path.iterdir(), real / "dicom" / "RG1_J2KI.dcm"], "drafted")
        >= 0.95
    )


def test_misrouted_images_hardly_ever_give_findings_for_an_organ_that_was_not_examined(
    ultrasound_model, ultrasound
):
    reports = {row["study_id"]: row["report"] for row in read_rows(ultrasound / "reports.csv")}
    drafts = foreread.evaluate(ultrasound_model, ultrasound).drafts
    sections = [
        (s, f"{s.heading}：" in reports[d.study_id]) for d in drafts for s in d.sections if s.images
    ]
    diseases = {
        f.name
        for f in ultrasound_model.state.writing.taxonomy.findings
        if not (f.feature_of or f.variant)
    }
    unimaged = [f for section, examined in sections if not examined for f in section.findings]
    assert len(sections) > 100
    assert sum(finding.name in diseases for finding in unimaged) <= 0.03 * len(sections)


def test_one_image_of_an_organ_is_enough_for_its_section(ultrasound_model, ultrasound):
    """Each test study keeps one of the images of one of its organs, and all its others."""
    random = np.random.default_rng(0)
    cache = ImageCache(ultrasound_model.trunk)
    router = ultrasound_model.state.organ_router
    tests = [study for study in read_archive(ultrasound).studies if study.split == "test"]
    thinned, wanted = [], []
    for study, observation in ultrasound_model.observe(tests, cache):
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
