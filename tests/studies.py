"""Studies made of chosen images, and their drafts."""

from collections import Counter

from making import save_picture, scan

from foreread.archive.read import read_archive
from foreread.drafting.model import Model
from foreread.study import File, Image, Study
from foreread.vision.trunk.cache import ImageCache


def scans(folder, organ, abnormal, count, seed=1000):
    """Phantom pictures that no archive has."""
    seeds = range(2 * seed + abnormal, 2 * (seed + count), 2)
    return [save_picture(folder / f"{organ}{n}.png", scan(organ, abnormal, n)) for n in seeds]


def study_of(paths):
    return Study("study", tuple(Image(File(path, path.name)) for path in paths))


def held_out_studies(archive):
    return [study for study in read_archive(archive).studies if study.split == "test"]


def drafts_of(model, studies):
    """Through the cache, since tests draft the same images many times."""
    return [model.drafter.draft(*pair) for pair in model.observe(studies, ImageCache(model.trunk))]


def share(what, outcomes):
    """The share that are true. `pytest -rP` shows the count, which docs/safety.md quotes."""
    counts = Counter(map(bool, outcomes))
    print(f"{what}: {counts[True]} of {counts.total()}")
    return counts[True] / counts.total()


def uncalibrated(model):
    """The model as format 1 holds it, with examples and nothing measured of them."""
    familiarity = model.state.familiarity.model_copy(update={"calibration": None})
    state = model.state.model_copy(update={"familiarity": familiarity, "body_parts": ()})
    return Model(model.contents._replace(state=state))
