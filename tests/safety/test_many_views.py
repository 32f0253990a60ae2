"""A finding is not outvoted by normal views, and normal views do not add up to one."""

import json
from dataclasses import replace

import numpy as np
import pytest
from making import dicom, save_dicom, save_picture, scan, slow
from studies import drafts_of, held_out_studies, scans, share, study_of

from foreread.study import Study

CYST = "abdominal cyst"
FEW_VIEWS = "A finding rests on a few of the views."


def abdomen(model, paths):
    [draft] = drafts_of(model, [study_of(paths)])
    assert not [warning for warning in draft.warnings if "set aside" in warning]
    return draft.sections[0]


def stated(section):
    return [finding.name for finding in section.findings]


@pytest.mark.parametrize("counts", [(1, 3), (1, 9), (2, 9), *slow((30, 270), (1, 270))], ids=str)
def test_a_cyst_is_stated_among_any_number_of_normal_views(cyst_model, tmp_path, counts):
    cysts, normal = counts
    views = scans(tmp_path, "abdomen", False, normal)
    for seed in (1000, 2000, 3000):
        section = abdomen(cyst_model, views + scans(tmp_path, "abdomen", True, cysts, seed))
        assert stated(section) == [CYST] and len(section.images) == cysts + normal
        assert FEW_VIEWS not in section.doubts


@pytest.mark.parametrize("normal", [1, 2])
def test_in_a_study_of_the_usual_size_one_view_of_a_cyst_is_at_least_suggested(
    cyst_model, tmp_path, normal
):
    views = scans(tmp_path, "abdomen", False, normal) + scans(tmp_path, "abdomen", True, 1)
    section = abdomen(cyst_model, views)
    assert section.state != "normal"
    assert CYST in [finding.name for finding in (*section.findings, *section.suggestions)]


@pytest.mark.parametrize("count", [10, *slow(270)])
def test_normal_views_alone_are_normal(cyst_model, tmp_path, count):
    section = abdomen(cyst_model, scans(tmp_path, "abdomen", False, count))
    assert (section.state, stated(section)) == ("normal", [])


@pytest.mark.parametrize(
    "shown",
    [range(10), range(41, 51), range(90, 100), range(2, 100, 10), range(0)],
    ids=["first", "middle", "last", "each tenth", "none"],
)
def test_a_cyst_in_a_tenth_of_a_loop_is_stated(cyst_model, tmp_path, shown):
    loop = np.stack([scan("abdomen", n in shown, 5000 + n) for n in range(100)])
    section = abdomen(cyst_model, [save_dicom(tmp_path / "loop.dcm", dicom(loop))])
    assert (section.state, stated(section)) == (("abnormal", [CYST]) if shown else ("normal", []))


def test_a_finding_is_in_doubt_where_the_other_views_are_not_clearly_normal(cyst_model, tmp_path):
    """A faint cyst is laid over each of the other views."""
    cyst = scan("abdomen", True, 900)
    views = scans(tmp_path, "abdomen", True, 3)
    for n in range(27):
        blend = 0.6 * scan("abdomen", False, 900) + 0.4 * cyst + n % 3
        views.append(save_picture(tmp_path / f"{n}.png", blend.clip(0, 255).astype(np.uint8)))
    section = abdomen(cyst_model, views)
    assert (section.state, stated(section)) == ("uncertain", [CYST])
    assert FEW_VIEWS in section.doubts


def test_a_title_frame_is_left_out_of_a_loop(cyst_model, tmp_path):
    loop = np.stack([scan("abdomen", False, 5000 + n) for n in range(8)])
    loop[0] = np.random.default_rng(0).integers(0, 256, loop.shape[1:])
    study = study_of([save_dicom(tmp_path / "loop.dcm", dicom(loop))])
    [(_, observation)] = cyst_model.observe([study])
    assert len(observation.images[0].frames) == 7


class Thyroids:
    """The test studies, sorted by the outside scorer's reading of their reports."""

    def __init__(self, model, archive, scorer):
        rules = json.loads((archive / "facts.json").read_text("utf-8"))
        self.model, self._random = model, np.random.default_rng(0)
        studies = held_out_studies(archive)
        pairs = zip(studies, drafts_of(model, studies), strict=True)
        drafted = [(s, d, scorer["facts"](s.report, rules)) for s, d in pairs if d.sections]
        self.abnormal = [(s, self.diseases(d)) for s, d, f in drafted if f and self.diseases(d)]
        self.normal = [(s, d) for s, d, facts in drafted if not facts]

    def diseases(self, draft):
        """Those that are stated, the likeliest first."""
        known = self.model.writing.taxonomy.diseases("")
        findings = [f for section in draft.sections for f in section.findings if f.name in known]
        return [f.name for f in sorted(findings, key=lambda f: -f.probability)]

    def twelve(self, studies):
        views = [image for study in studies for image in study.images]
        return tuple(views[n] for n in self._random.permutation(len(views))[:12])


@pytest.fixture(scope="module")
def thyroids(thyroid_model, real, scorer):
    return Thyroids(thyroid_model, real / "screens", scorer)


@pytest.mark.parametrize("only_called_normal", [False, True])
def test_a_thyroid_study_keeps_its_finding_beside_twelve_normal_views(thyroids, only_called_normal):
    normal = [
        study
        for study, draft in thyroids.normal
        if draft.sections[0].state == "normal" or not only_called_normal
    ]
    longer = [replace(s, images=s.images + thyroids.twelve(normal)) for s, _ in thyroids.abnormal]
    drafts = drafts_of(thyroids.model, longer)
    assert share("drafted", (draft.status == "drafted" for draft in drafts)) == 1
    assert share("called normal", (draft.sections[0].state == "normal" for draft in drafts)) == 0
    share("uncertain", (draft.sections[0].state == "uncertain" for draft in drafts))
    before = [diseases for _, diseases in thyroids.abnormal]
    pairs = list(zip(before, map(thyroids.diseases, drafts), strict=True))
    assert share("keep the likeliest finding", (old[0] in new for old, new in pairs)) >= 0.95
    assert share("keep every finding", (set(old) <= set(new) for old, new in pairs)) >= 0.7
    assert share("gain a finding", (set(new) - set(old) for old, new in pairs)) <= 0.2


def test_twelve_normal_thyroid_views_give_a_finding_only_where_one_of_them_does(thyroids):
    """A view that the model misreads survives as a true one would, and no rule can tell them."""
    model, normal = thyroids.model, [study for study, _ in thyroids.normal]
    views = [Study("view", (image,)) for study in normal for image in study.images]
    drafts = drafts_of(model, views)
    clear = [view for view, d in zip(views, drafts, strict=True) if not thyroids.diseases(d)]
    share("normal studies with a finding", (thyroids.diseases(d) for _, d in thyroids.normal))
    share("normal views with a finding", map(thyroids.diseases, drafts))

    def twelves(studies):
        return drafts_of(model, [Study("normal", thyroids.twelve(studies)) for _ in range(100)])

    assert share("from views with none alone", map(thyroids.diseases, twelves(clear))) <= 0.02
    drafts = twelves(normal)
    share("from any normal views", map(thyroids.diseases, drafts))
    unmarked = (thyroids.diseases(d) and d.sections[0].state != "uncertain" for d in drafts)
    assert share("and not uncertain", unmarked) <= 0.1
