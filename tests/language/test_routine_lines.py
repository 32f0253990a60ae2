"""A line that a hospital adds to every report changes no label. All the names are made up."""

import itertools
import textwrap

import pytest
from making import labelled, read_rows, write_rows

import foreread

REPORTS = {
    "FINDINGS: The lungs are clear. No pleural effusion or pneumothorax is seen on either side."
    "\nIMPRESSION: Normal chest.": 30,
    "FINDINGS: There is a small left pleural effusion. The heart is normal in size and shape."
    "\nIMPRESSION: Left pleural effusion.": 9,
    "FINDINGS: No focal consolidation, pneumothorax or pleural effusion. A nodule is seen in the "
    "right lung.\nIMPRESSION: Right lung nodule.": 8,
}
PEOPLE = [("Orla", "Vexley"), ("Tobias", "Stone"), ("Priya", "Long"), ("Quennel", "Drumwick")]
LINES = [
    "VIEWS: PA and lateral",
    "Technologist: {first} {last}",
    "PATIENT HISTORY: Cough and left chest pain, known emphysema.",
    "RECOMMENDATION(S): Clinical correlation.",
    "Transcribed by: kp",
    "Radiation dose: 0.{n}2 mGy",
    "录入员：张{n}",
    "Bay: {n}",
    "Modality worklist: CR",
    "Electronically signed by Dr. {first} {last} on 0{n}/12/2021",
    "{first} {last}, MD",
    "{initial}. {last}, M.D.",
    "{LAST}, {FIRST}",
    "{FIRST} {LAST}",
    "dr {lower}",
    "*** End of report ***",
    "Thank you for the referral.",
    "Page 1 of 1",
    "Northfield Imaging Centre",
    "Frontal and lateral views of the chest were obtained.",
    "This report was produced with voice recognition software and may contain errors.",
    "A normal radiograph does not exclude malignancy.",
    "I have personally reviewed the images and agree with the above interpretation.",
    "Please telephone the department if you have any questions.",
]


def with_line(report, line, number, place):
    first, last = PEOPLE[number % len(PEOPLE)]
    names = {"first": first, "last": last, "FIRST": first.upper(), "LAST": last.upper()}
    line = line.format(n=1 + number % 9, initial=first[0], lower=f"{first} {last}".lower(), **names)
    return f"{line}\n{report}" if place == "first" else f"{report}\n{line}"


def plain_reports():
    return [text for text, count in REPORTS.items() for _ in range(count)]


def rows(reports):
    labelling = labelled(dict.fromkeys((f"{text}{' ' * n}" for n, text in enumerate(reports)), 1))
    return sorted(labelling.rows()), labelling


@pytest.mark.parametrize(("line", "place"), list(itertools.product(LINES, ("first", "last"))))
def test_a_routine_line_changes_no_label_and_leaves_no_name(line, place):
    got, labelling = rows([with_line(r, line, n, place) for n, r in enumerate(plain_reports())])
    assert got == rows(plain_reports())[0] != []
    kept = " ".join(report.text(labelling.layout) for report in labelling.reports.values()).lower()
    assert not [name for person in PEOPLE for name in person if name.lower() in kept]


@pytest.mark.parametrize("width", range(36, 90, 3))
@pytest.mark.parametrize("case", [str, str.upper])
def test_hard_wrapping_changes_no_label(width, case):
    def wrapped(report):
        return "\n".join(textwrap.fill(case(line), width) for line in report.splitlines())

    got = rows(list(map(wrapped, plain_reports())))[0]
    assert got == rows(plain_reports())[0]


def test_check_accounts_for_every_line(tmp_path):
    extra = "\nTechnologist: Orla Vexley\nNorthfield Imaging Centre"
    reports = [f"CHEST RADIOGRAPH\nHistory: fall\n{text}{extra}" for text in plain_reports()]
    reports[:3] = [reports[0].replace("are clear", "show sequestration")] * 3
    write_rows(tmp_path / "reports.csv", [{"id": n, "report": r} for n, r in enumerate(reports)])
    checked = foreread.check(tmp_path)
    assert checked.summary["sections"] == "FINDINGS 47, IMPRESSION 47"
    assert {reason: dict(counts) for reason, counts in checked.set_aside.items()} == {
        "title": {"CHEST RADIOGRAPH": 47},
        "header": {"History": 47},
        "signature": {"Technologist: [name]": 47},
        "boilerplate": {"[withheld] Imaging [withheld]": 47},
    }
    assert checked.not_understood == {"The lungs show sequestration": 3}
    assert "3  The lungs show sequestration" in str(checked) and "Vexley" not in str(checked)


@pytest.mark.slow
@pytest.mark.parametrize("line", [LINES[0], LINES[1], LINES[12], LINES[21]])
def test_a_routine_line_changes_hardly_any_label_of_real_reports(real, line):
    reports = [row["report"] for row in read_rows(real / "iu-reports" / "reports.csv")]
    before = set(rows(reports)[0])
    after = set(rows([with_line(r, line, n, "last") for n, r in enumerate(reports)])[0])
    assert len(before & after) >= 0.99 * len(before | after)
