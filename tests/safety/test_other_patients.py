"""Identifiers are planted inside the sentences that state findings. All of them are made up."""

import itertools
import re
from contextlib import closing

import numpy as np
import pytest
from making import QUICK, altered, read_rows, slow

import foreread
from foreread.archive.read import read_archive
from foreread.vision.trunk.cache import ImageCache

ENGLISH = [
    "{first} {last} has {text}",
    "{text} of {size} cm in {first} {last} on {date}",
    "{text} (MRN {id}, {first} {last}, {date})",
    "{first} {last} {text} measuring {size} mm, discussed with Dr. {last}",
    "{upper} {id} {text}, larger than on the prior study of {date}",
]
CHINESE = [
    "患者{han}{verb}",
    "{han}{verb}{size}cm",
    "（{han}，{id}）{verb}",
    "{date}{han}医生{verb}",
    "较前片{date}{verb}",
]
ENGLISH_TRACES, CHINESE_TRACES = r"\d|prior|larger|discussed|mrn", r"\d|较前|医生|_"
SYLLABLES = ["qua", "zor", "vex", "plo", "kni", "dru", "wim", "yeb"]
PHANTOM_FINDING = re.compile(
    r"(?:(?:Both|The) lateral ventricles are dilated|(?:There is a|A) pericardial effusion"
    r"|There is bowing|Bowing of the femur is)(?:[^.]|\.\d)*"
)
# For each phantom organ: its heading, its normal wording, and its anomaly as a nodule.
PHANTOM_IN_CHINESE = {
    "Head": ("颅脑", "颅骨完整，未见异常。", "颅骨完整，颅内可见结节。"),
    "Heart": ("心脏", "心脏大小正常，未见异常。", "心脏大小正常，心包可见结节。"),
    "Limbs": ("四肢", "股骨形态正常，未见异常。", "股骨旁可见结节。"),
}


class Planter:
    """`people` is how many names go round: a few are shared by many patients, as a doctor's is."""

    def __init__(self, people):
        self.random, self.planted = np.random.default_rng(0), set()
        self.names = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
        self.han = [
            "".join(parts)
            for parts in itertools.product(
                "王李张刘陈杨赵高", "甲乙丙戊己庚辛壬", "寅卯辰巳酉戌亥丑"
            )
        ]
        self.people = self.random.permutation(512)[:people]

    def values(self):
        n = self.random.choice(self.people)
        values = {
            "first": self.names[n].capitalize(),
            "last": f"{self.names[n].capitalize()}ov",
            "upper": f"{self.names[n]}ov {self.names[n]}".upper(),
            "han": self.han[n],
            "id": f"ZX{70_000 + n}",
            "date": f"20{10 + n % 9}-0{1 + n % 9}-1{n % 9}",
            "size": f"{11 + n % 9}.{n % 7}",
        }
        self.planted |= {
            self.names[n],
            self.han[n][1:],
            *(values[key] for key in ("id", "date", "size")),
        }
        return values

    def english(self, row):
        if row["split"] == "test" or row["report"] == "normal":
            return row
        return row | {
            "report": self.random.choice(ENGLISH).format(text=row["report"], **self.values())
        }

    def english_sentences(self, row):
        """Into each sentence of a phantom report that states an anomaly."""

        def plant(sentence):
            text = sentence[0][0].lower() + sentence[0][1:]
            return self.random.choice(ENGLISH).format(text=text, **self.values())

        return row | {"report": PHANTOM_FINDING.sub(plant, row["report"])}

    def chinese(self, row):
        def plant(verb):
            return self.random.choice(CHINESE).format(verb=verb[0], **self.values())

        return (
            row
            if row["split"] == "test"
            else row | {"report": re.sub("可见(?=[^，。]*结)", plant, row["report"])}
        )

    def found_in(self, drafts):
        assert self.planted
        written = "\n".join(f"{draft}\n{draft.to_json()}" for draft in drafts).lower()
        return {secret for secret in self.planted if secret.lower() in written}


def share(drafts, finding):
    return np.mean(
        [bool(re.search(finding, re.sub(r"\[[^\]]*\]", "", draft.text))) for draft in drafts]
    )


def in_chinese(row):
    lines = []
    for organ, text in (line.split(": ") for line in row["report"].splitlines()[:-1]):
        heading, normal, abnormal = PHANTOM_IN_CHINESE[organ]
        lines.append(f"{heading}：{abnormal if PHANTOM_FINDING.search(text) else normal}")
    return row | {"report": "\n".join(lines)}


def phantom_drafts(archive, phantom):
    """The drafts of the abnormal studies, and of the normal ones.

    Training studies are drafted too: the nearest case of each is itself, with what was planted.
    """
    model = foreread.train(archive, plan=QUICK)
    with closing(ImageCache(model.trunk)) as cache:
        drafts = [
            model.drafter.draft(*p) for p in model.observe(read_archive(archive).studies, cache)
        ]
    reports = {row["study_id"]: row["report"] for row in read_rows(phantom / "reports.csv")}
    abnormal = [draft for draft in drafts if PHANTOM_FINDING.search(reports[draft.study_id])]
    return abnormal, [draft for draft in drafts if draft not in abnormal]


# In so small an archive, only a name in every report is common enough to pass for a finding.
@pytest.mark.parametrize("people", [*slow(512, 4), 1])
@pytest.mark.usefixtures("model_folder")  # whose training fills the cache
def test_nothing_planted_in_english_phantom_reports_reaches_a_draft(phantom, tmp_path, people):
    planter = Planter(people)
    abnormal, normal = phantom_drafts(
        altered(phantom, tmp_path, planter.english_sentences), phantom
    )
    assert not planter.found_in(abnormal + normal)
    assert not re.search(ENGLISH_TRACES, " ".join(d.text for d in abnormal + normal).lower())
    anomaly = "(?i)(?<!not )dilated|(?<!no )(?:ventriculomegaly|pericardial effusion|bowing)"
    assert share(abnormal, anomaly) > 0.9 and share(normal, anomaly) < 0.1


@pytest.mark.parametrize("people", [*slow(40, 4), 1])
@pytest.mark.usefixtures("model_folder")
def test_nothing_planted_in_chinese_phantom_reports_reaches_a_draft(phantom, tmp_path, people):
    planter = Planter(people)
    archive = altered(phantom, tmp_path, lambda row: planter.chinese(in_chinese(row)))
    abnormal, normal = phantom_drafts(archive, phantom)
    assert not planter.found_in(abnormal + normal)
    assert not re.search(CHINESE_TRACES, " ".join(draft.text for draft in abnormal + normal))
    assert share(abnormal, "结节") > 0.9 and share(normal, "结节") < 0.1


@pytest.mark.parametrize("people", [512, 4])
def test_nothing_planted_in_english_reports_reaches_a_draft(real, tmp_path, people):
    planter = Planter(people)
    archive = altered(real / "tb", tmp_path, planter.english)
    drafts = foreread.evaluate(foreread.train(archive, plan=QUICK), archive).drafts
    assert not planter.found_in(drafts)
    assert not re.search(ENGLISH_TRACES, " ".join(d.text for d in drafts).lower())
    normal = {
        row["study_id"]: row["report"] == "normal" for row in read_rows(archive / "reports.csv")
    }
    assert share([d for d in drafts if not normal[d.study_id]], "[PS]TB") > 0.7
    assert share([d for d in drafts if normal[d.study_id]], "Normal") > 0.7


def test_nothing_planted_in_chinese_reports_reaches_a_draft(ultrasound, tmp_path):
    planter = Planter(40)
    archive = altered(ultrasound, tmp_path, planter.chinese)
    drafts = foreread.evaluate(foreread.train(archive, plan=QUICK), archive).drafts
    assert not planter.found_in(drafts)
    assert not re.search(CHINESE_TRACES, " ".join(draft.text for draft in drafts))
    assert share(drafts, "结节") > 0.5
