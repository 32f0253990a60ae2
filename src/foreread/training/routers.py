"""Decide which images each section is written from, and train the routers that do so."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from foreread.language.layout.sections import Section
from foreread.language.rules.lexicon import Lexicon
from foreread.model.state import Coverage
from foreread.study import Flags, Floats, Indices
from foreread.vision.heads.router import ImageRouter, assign
from foreread.vision.heads.training_images import TrainingImages

# Two sections that are both present or both absent in this share of reports give the router nothing
# to tell their images apart by. Likewise, a section in this share of reports is taken to be in all
# of them.
_TOGETHER = 0.95
# An organ label that no heading names still means a section if it is in this share of the studies
# that have the section, and missing from this share of those that lack it.
_MATCHING = 0.8
# Without organ labels, a router is kept only if it is right this often both where a section is
# present and where it is absent. A worse one would leave out organs that were imaged.
_LEARNED = 0.75
# With fewer reports that lack a section, the router's skill at seeing that cannot be judged.
_FEW = 5
# Where the router cannot tell a section's images, a study with fewer images than all but this share
# of the archive's may lack them. The very fewest could be one stray study's.
_SMALLEST_STUDIES = 0.02
# In studies of more images than this on average, a section that some reports lack may be an organ
# that was not imaged. In smaller ones, such as two views of a chest, it was probably just unsaid.
_VIEWS_OF_ONE_ORGAN = 2


Train = Callable[[Sequence[str], TrainingImages, Flags], tuple[ImageRouter, Floats]]


@dataclass(frozen=True, slots=True)
class RouterFit:
    """A trained router, or None if there is nothing to tell apart, and how it sorted the images.

    `classes` has each training image's class. `accuracy` is on held-out, labelled images.
    """

    router: ImageRouter | None
    classes: Indices
    accuracy: float | None = None


def route_labelled(
    pictures: TrainingImages,
    labels: Sequence[str | None],
    train: Train,
    allowed: Flags | None = None,
) -> RouterFit:
    """A router for a column. `allowed` narrows the classes that each unlabelled image may have."""
    names = label_names(labels)
    if len(names) < 2:
        return RouterFit(None, np.zeros(len(labels), np.intp))
    classes = np.array([names.index(label) if label else -1 for label in labels], np.intp)
    known = classes >= 0
    choices = np.eye(len(names), dtype=bool)[classes]
    choices[~known] = True if allowed is None else allowed[~known]
    # An image that could be anything teaches nothing.
    used = np.asarray(choices.any(1) & ~choices.all(1))
    router, held_out = train(names, pictures.only(used), choices[used])
    accuracy = float((held_out.argmax(1) == classes[used])[known[used]].mean())
    classes[~known] = _likeliest(router, pictures.only(~known), choices[~known])
    return RouterFit(router, classes, accuracy)


def _likeliest(router: ImageRouter, pictures: TrainingImages, allowed: Flags) -> list[int]:
    return [
        int(((router.probabilities(vector, pictures.patches(n)) + 1e-9) * allowed[n]).argmax())
        for n, vector in enumerate(pictures.vectors)
    ]


def label_names(labels: Sequence[str | None]) -> list[str]:
    return sorted({label for label in labels if label})


def route_organs(
    pictures: TrainingImages,
    labels: Sequence[str | None],
    sections: Sequence[Section],
    written: Flags,
    rules: Lexicon,
    train: Train,
) -> tuple[RouterFit, list[Coverage]]:
    """`written[study, section]` says whether that study's report has that section."""
    names = label_names(labels)
    if len(names) > 1:
        imaged = np.zeros((len(written), len(names)), bool)
        for study, label in zip(pictures.studies, labels, strict=True):
            if label:
                imaged[study, names.index(label)] = True
        organs = [_matching(s, written[:, n], names, imaged, rules) for n, s in enumerate(sections)]
        allowed = np.ones_like(imaged)
        for organ in range(len(names)):
            if owners := [n for n, classes in enumerate(organs) if organ in classes]:
                allowed[:, organ] = written[:, owners].any(1)
        routed = route_labelled(pictures, labels, train, allowed[pictures.studies])
        if len(sections) > 1 and any(organs):
            # A heading that names an organ with no images of its own is never assessed.
            return routed, [
                Coverage(organs=classes) if classes or section.sites else Coverage()
                for section, classes in zip(sections, organs, strict=True)
            ]
        return routed, _unrouted(pictures, written, {})
    return _route_by_reports(pictures, sections, written, train)


def _matching(
    section: Section, written: Flags, names: list[str], imaged: Flags, rules: Lexicon
) -> tuple[int, ...]:
    """The organ labels that mean a section: by name, by anatomy, or by sharing its studies."""
    spellings = {section.name.casefold(), *section.aliases}
    named = [n for n, name in enumerate(names) if name.casefold() in spellings]
    sited = [n for n, name in enumerate(names) if set(rules.sites(name)) & set(section.sites)]
    labelled = imaged.any(1)
    if named or sited or written[labelled].all():
        return tuple(named or sited)
    agreement = [
        min(shown[written[labelled]].mean(), 1 - shown[~written[labelled]].mean())
        if written[labelled].any()
        else 0
        for shown in imaged[labelled].T
    ]
    return (int(np.argmax(agreement)),) if max(agreement) >= _MATCHING else ()


def _route_by_reports(
    pictures: TrainingImages, sections: Sequence[Section], written: Flags, train: Train
) -> tuple[RouterFit, list[Coverage]]:
    """Sections that come and go together are one organ, if the images can tell it from the rest."""
    groups: list[list[int]] = []
    for n in range(len(sections)):
        group = next(
            (g for g in groups if (written[:, g[0]] == written[:, n]).mean() >= _TOGETHER), None
        )
        if group is None:
            groups.append([n])
        else:
            group.append(n)
    while len(groups) > 1:
        covered = np.column_stack([written[:, group].any(1) for group in groups])
        used = np.asarray(covered[pictures.studies].any(1))
        allowed, studies = covered[pictures.studies[used]], pictures.studies[used]
        names = [" + ".join(sections[n].name for n in group) for group in groups]
        router, held_out = train(names, pictures.only(used), allowed)
        opened = np.zeros_like(covered)
        for rows in np.split(np.arange(len(studies)), np.flatnonzero(np.diff(studies)) + 1):
            opened[studies[rows[0]], assign(held_out[rows], router.opening_cost)] = True
        reported = np.unique(studies)
        skill = [
            _skill(predicted, true)
            for predicted, true in zip(opened[reported].T, covered[reported].T, strict=True)
        ]
        if min(skill) >= _LEARNED:
            classes = np.zeros(len(used), np.intp)
            classes[used] = ((held_out + 1e-9) * allowed).argmax(1)
            organ = {n: number for number, group in enumerate(groups) for n in group}
            return RouterFit(router, classes), _unrouted(pictures, written, organ)
        del groups[int(np.argmin(skill))]
    return RouterFit(None, np.zeros(len(pictures.studies), np.intp)), _unrouted(
        pictures, written, {}
    )


def _skill(opened: Flags, covered: Flags) -> float:
    """The lower of the shares of present and of absent sections that the router gets right."""
    absent = (~opened[~covered]).mean() if (~covered).sum() >= _FEW else 1
    return float(min(opened[covered].mean(), absent))


def _unrouted(pictures: TrainingImages, written: Flags, organ: dict[int, int]) -> list[Coverage]:
    """Coverage where no label says which image shows what."""
    counts = np.bincount(pictures.studies, minlength=len(written))
    reported = written.any(1)
    coverage = []
    for n, has in enumerate(written.T):
        alone = written.shape[1] == 1 or (n in organ and list(organ.values()).count(organ[n]) == 1)
        optional = (
            n not in organ
            and has[reported].mean() < _TOGETHER
            and counts[reported].mean() > _VIEWS_OF_ONE_ORGAN
        )
        fewest = (
            0
            if alone
            else None
            if optional
            else int(np.quantile(counts[has], _SMALLEST_STUDIES))
            if has.any()
            else 0
        )
        coverage.append(Coverage(organs=(organ[n],) if n in organ else None, fewest_images=fewest))
    return coverage
