"""Identifiers are planted inside the sentences that state findings. All of them are made up."""

import itertools
import re

import numpy as np
import pytest
from making import QUICK, altered, read_rows

import foreread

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
SYLLABLES = ["qua", "zor", "vex", "plo", "kni", "dru", "wim", "yeb"]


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

    def chinese(self, row):
        def plant(verb):
            return self.random.choice(CHINESE).format(verb=verb[0], **self.values())

        return (
            row
            if row["split"] == "test"
            else row | {"report": re.sub("可见(?=[^，。]*结)", plant, row["report"])}
        )

    def found_in(self, drafts):
        written = "\n".join(f"{draft}\n{draft.to_json()}" for draft in drafts).lower()
        return {secret for secret in self.planted if secret.lower() in written}


def share(drafts, finding):
    return np.mean(
        [bool(re.search(finding, re.sub(r"\[[^\]]*\]", "", draft.text))) for draft in drafts]
    )


@pytest.mark.parametrize("people", [512, 4])
def test_nothing_planted_in_english_reports_reaches_a_draft(real, tmp_path, people):
    planter = Planter(people)
    archive = altered(real / "tb", tmp_path, planter.english)
    drafts = foreread.evaluate(foreread.train(archive, plan=QUICK), archive).drafts
    assert not planter.found_in(drafts)
    assert not re.search(r"\d|prior|larger|discussed|mrn", " ".join(d.text for d in drafts).lower())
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
    assert not re.search(r"\d|较前|医生|_", " ".join(draft.text for draft in drafts))
    assert share(drafts, "结节") > 0.5
