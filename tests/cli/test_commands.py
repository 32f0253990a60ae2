import json
import shutil

import pytest
from making import altered, command, dicom, read_rows, save_dicom, write_rows

from foreread.archive.phantom.archive import SHOWCASE


@pytest.mark.slow
def test_the_demo_trains_and_shows_a_draft_with_its_evidence(tmp_path):
    done = command("demo", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stdout.startswith("Unsigned draft")
    assert all(
        part in done.stdout for part in ("are dilated", "Placenta: [not assessed]", "similar cases")
    )
    assert "synthetic" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_label_correct_train_and_draft(phantom, tmp_path):
    (tmp_path / "text").mkdir()
    shutil.copy(phantom / "reports.csv", tmp_path / "text")
    assert command("label", tmp_path / "text", "-o", tmp_path / "labels").returncode == 0
    rows = read_rows(tmp_path / "labels" / "labels.csv")
    assert {
        "study_id": SHOWCASE,
        "section": "Head",
        "finding": "ventriculomegaly",
    } in rows
    taxonomy = tmp_path / "labels" / "taxonomy.yaml"
    taxonomy.write_text(
        taxonomy.read_text().replace("name: ventriculomegaly", "name: wide ventricles")
    )
    assert "corrections" in command("label", tmp_path / "text", "-o", tmp_path / "labels").stderr
    trained = command("train", phantom, "-o", tmp_path / "model", "--taxonomy", taxonomy)
    assert (trained.returncode, trained.stdout) == (0, "")
    assert "Training sections: 100%" in trained.stderr
    assert (
        "wide ventricles"
        in command(
            "draft", tmp_path / "model", phantom / "images" / SHOWCASE, "--format=jsonl"
        ).stdout
    )


def test_a_bad_study_exits_1_and_the_rest_are_drafted(model_folder, phantom, tmp_path):
    (tmp_path / "bad.png").write_bytes(b"not a picture")
    studies = [tmp_path / "bad.png", tmp_path / "absent", phantom / "images" / SHOWCASE]
    done = command("draft", model_folder, *studies, "--format", "jsonl")
    drafts = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert [(d["status"], bool(d["text"])) for d in drafts] == [("unreadable", False)] * 2 + [
        ("drafted", True)
    ]
    assert all(draft["notice"] == "Unsigned draft" for draft in drafts)
    assert "bad.png" in done.stderr and "absent does not exist" in done.stderr


def test_ids_from_headers_stay_inside_the_output_folder(model_folder, tmp_path):
    for n, accession in enumerate(["../up", "a/b", "a?b"]):
        save_dicom(tmp_path / "in" / str(n), dicom(PatientID=str(n), AccessionNumber=accession))
    assert command("draft", model_folder, tmp_path / "in", "-o", tmp_path / "out").returncode == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "_up.txt",
        "a_b-2.txt",
        "a_b.txt",
    ]


def test_ids_stay_text_in_a_spreadsheet(phantom, tmp_path):
    archive = altered(phantom, tmp_path, lambda row: row | {"study_id": f"={row['study_id']}"})
    command("label", archive, "-o", tmp_path / "out")
    assert {row["study_id"][:2] for row in read_rows(tmp_path / "out" / "labels.csv")} == {"'="}


@pytest.mark.slow
def test_evaluate_prints_a_table_or_json_and_writes_the_drafts(model_folder, phantom, tmp_path):
    assert "constant report" in command("evaluate", model_folder, phantom).stdout
    scores = json.loads(
        command(
            "evaluate", model_folder, phantom, "--json", "--drafts", tmp_path / "d.jsonl"
        ).stdout
    )
    assert {
        "bleu1",
        "bleu4",
        "meteor",
        "rouge_l",
        "cider",
        "r@1",
        "r@5",
        "router_accuracy",
        "normal_accuracy/Head",
    } <= scores["model"].keys()
    assert (
        scores["model"]["balanced_accuracy"]["value"]
        > 0.9
        > scores["constant"]["balanced_accuracy"]["value"]
    )
    assert scores["studies"] == len((tmp_path / "d.jsonl").read_text().splitlines()) == 8


def test_check_names_each_problem_with_its_file_and_row(phantom, tmp_path):
    assert command("check", phantom).returncode == 0
    archive = shutil.copytree(phantom, tmp_path / "archive")
    (archive / "images.csv").unlink()
    rows = read_rows(archive / "reports.csv")
    rows[0]["study_id"] = "1.67683E+15"
    rows[1]["patient_id"] = SHOWCASE
    rows[2]["report"] = "Kein Erguss."
    write_rows(archive / "reports.csv", [*rows, rows[3], rows[4] | {"study_id": "lost"}])
    shutil.copy(
        archive / "images" / SHOWCASE / "00.png", archive / "images" / "phantom-005" / "copy.png"
    )
    (archive / "images" / "phantom-006" / "00.png").write_bytes(b"")
    (archive / "images" / "phantom-007" / "Thumbs.db").write_bytes(b"stray")
    done = command("check", archive)
    assert done.returncode == 1
    for line in (
        "skipped:   1 ",
        "reports.csv, row 2: a spreadsheet has turned an id into 1.67683E+15",
        "images/phantom-000/00.png: study phantom-000 has images and no report",
        f"reports.csv, row 3: patient {SHOWCASE} is also in test study",
        "reports.csv, row 4: the report of study phantom-002 is not in English",
        "reports.csv, row 73: study phantom-003 is a duplicate of reports.csv, row 5",
        "reports.csv, row 74: study lost has a report and no images",
        "reports.csv, row 7: image images/phantom-005/copy.png is also in test study",
        "images/phantom-006/00.png: it is damaged",
    ):
        assert line in done.stdout


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("train nowhere -o m", "nowhere does not exist"),
        ("train . -o m", "has no reports"),
        ("train . -o m --plan p.yaml", "p.yaml"),
        ("check . --column report", "FIELD=HEADER"),
        ("check . --column colour=X", "no field 'colour'"),
        ("draft nowhere x", "nowhere does not exist"),
        ("draft m x --format docx", "docx"),
        ("evaluate . .", "manifest.json"),
    ],
)
def test_a_wrong_call_exits_2_and_names_the_cause(tmp_path, call, cause):
    done = command(*call.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
