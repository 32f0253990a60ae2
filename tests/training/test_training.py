import logging
import shutil

import pytest
from making import QUICK, altered, read_rows, save_picture, scan, slow, write_rows

import foreread
from foreread.archive.phantom.archive import SHOWCASE
from foreread.errors import ArchiveError, ModelError


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.slow
def test_training_is_repeatable_and_blind_to_the_test_split(phantom, model_folder, tmp_path):
    def rewrite(row):
        return row | {"report": "Spine: A left meningocele."} if row["split"] == "test" else row

    foreread.train(altered(phantom, tmp_path / "archive", rewrite), tmp_path / "model")
    assert files(tmp_path / "model") == files(model_folder)


@pytest.mark.parametrize("source", ["reports", *slow("examples")])
def test_the_router_needs_no_organ_column(phantom, tmp_path, source):
    archive = altered(phantom, tmp_path, image=None)
    for organ in ("head", "heart", "limbs") if source == "examples" else ():
        for seed in range(3):
            save_picture(archive / "examples" / organ / f"{seed}.png", scan(organ, seed=900 + seed))
    draft = foreread.train(archive, plan=QUICK).draft(phantom / "images" / SHOWCASE)
    organs = {
        row["path"].removeprefix("images/"): row["organ"]
        for row in read_rows(phantom / "images.csv")
    }
    assert [{organs[name] for name in s.images} for s in draft.sections] == [
        {"head"},
        {"heart"},
        set(),
        set(),
    ]
    assert draft.sections[0].state == "abnormal"


def test_reports_without_headings_are_split_by_organ(phantom, tmp_path):
    def strip(row):
        lines = (line.partition(": ")[2] for line in row["report"].splitlines()[:-1])
        return row | {"report": " ".join(lines)}

    archive = altered(phantom, tmp_path, strip)
    model = foreread.train(archive, plan=QUICK, taxonomy=foreread.label(archive).taxonomy)
    draft = model.draft(phantom / "images" / SHOWCASE)
    assert "dilated" in draft.text and "Head:" not in draft.text
    assert draft.text.endswith("[limbs: not assessed]")


@pytest.mark.slow
def test_modalities_are_fused_and_a_missing_one_makes_the_draft_uncertain(tmp_path):
    """Each finding shows in one modality only."""
    reports, images = [], []
    for n in range(44):
        flags = {"head": n % 2 == 0, "heart": n % 4 < 2}
        text = (
            f"{'A' if flags['head'] else 'No'} cyst. {'An' if flags['heart'] else 'No'} effusion."
        )
        reports.append({"study_id": n, "split": "test" if n >= 40 else "train", "report": text})
        for modality, flag in flags.items():
            save_picture(tmp_path / "images" / str(n) / f"{modality}.png", scan(modality, flag, n))
            images.append(
                {"study_id": n, "path": f"images/{n}/{modality}.png", "modality": modality}
            )
    write_rows(tmp_path / "reports.csv", reports)
    write_rows(tmp_path / "images.csv", images)
    model = foreread.train(tmp_path)
    assert [model.draft(tmp_path / "images" / str(n)).text for n in range(40, 44)] == [
        r["report"] for r in reports[40:]
    ]
    [section] = model.draft(tmp_path / "images" / "43" / "head.png").sections
    assert section.state == "uncertain"
    assert "There is no heart image." in section.doubts


def test_organ_labels_without_reports_train_and_evaluate_the_router_alone(phantom, tmp_path):
    splits = {row["study_id"]: row["split"] for row in read_rows(phantom / "reports.csv")}
    archive = altered(phantom, tmp_path, image=lambda row: row | {"split": splits[row["study_id"]]})
    (archive / "reports.csv").unlink()
    model = foreread.train(archive)
    scores = foreread.evaluate(model, archive).model
    assert list(scores) == ["router_accuracy"]
    assert scores["router_accuracy"].value > 0.95
    with pytest.raises(ModelError, match="without reports"):
        model.draft(phantom / "images" / SHOWCASE)


@pytest.mark.slow
def test_with_no_abnormal_case_to_learn_from_nothing_is_confidently_normal(
    phantom, tmp_path, caplog
):
    archive = altered(phantom, tmp_path, lambda row: row | {"report": "Normal."}, None)
    with caplog.at_level(logging.WARNING):
        model = foreread.train(archive)
    assert "too few abnormal cases" in caplog.text
    assert model.draft(phantom / "images" / SHOWCASE).text == "[check] Normal."


@pytest.mark.slow
def test_a_damaged_training_image_is_named_and_passed_over(phantom, tmp_path, caplog):
    shutil.copytree(phantom, tmp_path / "archive")
    (tmp_path / "archive" / "images" / "phantom-000" / "00.png").write_bytes(b"\x89PNG")
    assert foreread.train(tmp_path / "archive", plan=QUICK).state.card.studies == 63
    assert "images/phantom-000/00.png: it is damaged" in caplog.text


@pytest.mark.slow
def test_a_model_is_never_scored_on_what_it_learned_from(model, phantom, tmp_path):
    everything = altered(phantom, tmp_path / "all", lambda row: row | {"split": ""})
    assert foreread.evaluate(model, everything).studies == 8
    write_rows(everything / "reports.csv", read_rows(everything / "reports.csv")[:9])
    with pytest.raises(ArchiveError, match="trained on every patient"):
        foreread.evaluate(model, everything)
