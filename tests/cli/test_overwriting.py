"""No command replaces a file that it did not write, or one edited since, without --overwrite."""

import os
import shutil
from pathlib import Path

import pytest
from making import QUICK, dicom
from typer.testing import CliRunner

import foreread
from foreread.archive.phantom.archive import SHOWCASE, write_phantom
from foreread.cli.commands import app
from foreread.drafting.drafter import Drafter
from foreread.errors import InTheWayError
from foreread.exchange.pulling import pull_studies
from foreread.runtime.progress import silent

RELEASE = Path(__file__).parents[1] / "released" / "format-1"
MODEL, STUDIES = RELEASE / "model", RELEASE / "studies"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def succeeds(*arguments):
    done = run(*arguments)
    assert done.exit_code == 0, done.stderr


def contents(folder="."):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def refused(name, *arguments, code=2):
    """The command names the file and the option, and changes nothing. Gives its messages."""
    before, done = contents(), run(*arguments)
    assert done.exit_code == code and name in done.stderr and "--overwrite" in done.stderr
    assert contents() == before
    return done.stderr


def edit(path, old="\n", new="\n# mine\n"):
    text = Path(path).read_text("utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new, 1), "utf-8")
    return Path(path).read_bytes()


def mine(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("mine")
    return Path(path)


@pytest.mark.parametrize(
    "form", ["text txt", "jsonl jsonl", "html html", "pdf pdf", "dicom-sr dcm", "fhir json"]
)
def test_draft_passes_over_the_users_file_and_drafts_the_rest(form, monkeypatch):
    form, suffix = form.split()
    own, drafted, draft = mine(f"out/phantom-009.{suffix}"), [], Drafter.draft
    monkeypatch.setattr(Drafter, "draft", lambda *a: drafted.append(a[1].id) or draft(*a))
    call = ["draft", MODEL, STUDIES / "phantom-009", STUDIES / SHOWCASE, "-o", "out"]
    done = run(*call, "--format", form)
    assert done.exit_code == 1 and str(own) in done.stderr and "--overwrite" in done.stderr
    assert own.read_text() == "mine" and drafted == [SHOWCASE]
    succeeds(*call, "--format", form, "--overwrite")
    succeeds(*call, "--format", form)
    assert own.read_bytes() != b"mine"
    assert sorted(os.listdir("out")) == [own.name, f"{SHOWCASE}.{suffix}"]


def test_a_draft_is_replaced_only_by_one_of_the_same_study():
    call = ["draft", MODEL, "disc/DICOM", "-o", "out"]
    shutil.copytree(STUDIES / SHOWCASE, "disc/DICOM")
    succeeds(*call)
    Path("disc/DICOM/00.png").unlink()
    succeeds(*call)
    shutil.rmtree("disc")
    shutil.copytree(STUDIES / "phantom-009", "disc/DICOM")
    assert "other images" in refused("DICOM.txt", *call, code=1)


def test_word_of_a_failure_gives_way_to_a_draft_and_never_replaces_one():
    call = ["draft", MODEL, "study", "-o", "out"]
    assert [run(*call).exit_code for _ in range(2)] == [1, 1]
    shutil.copytree(STUDIES / SHOWCASE, "study")
    succeeds(*call)
    shutil.rmtree("study")
    assert "is unreadable" in refused("study.txt", *call, code=1)


def test_an_edited_draft_is_kept():
    call = ["draft", MODEL, STUDIES / SHOWCASE, "-o", "out"]
    succeeds(*call)
    edit(f"out/{SHOWCASE}.txt")
    refused(f"{SHOWCASE}.txt was edited", *call, code=1)


@pytest.mark.parametrize(
    "name", ["labels.csv", "taxonomy.yaml", "taxonomy.html", "audit-labels.csv"]
)
def test_label_keeps_the_users_file_and_says_so_before_reading(phantom, name):
    own = mine(f"out/{name}")
    refused(name, "label", "no-archive", "-o", "out", "--audit")
    succeeds("label", phantom, "-o", "out", "--audit", "--overwrite")
    succeeds("label", phantom, "-o", "out", "--audit")
    assert own.read_text("utf-8") != "mine" and len(os.listdir("out")) == 5


def test_label_keeps_a_corrected_taxonomy(phantom):
    call = ["label", phantom, "-o", "out"]
    succeeds(*call)
    shutil.copy("out/taxonomy.yaml", "other.yaml")
    edit("out/taxonomy.yaml")
    corrected = edit("out/taxonomy.yaml", "name: ventriculomegaly", "name: wide ventricles")
    succeeds(*call, "--taxonomy", "out/taxonomy.yaml")
    assert Path("out/taxonomy.yaml").read_bytes() == corrected
    assert "wide ventricles" in Path("out/labels.csv").read_text()
    refused("taxonomy.yaml", *call, "--taxonomy", "other.yaml")
    refused("taxonomy.yaml", *call)


def test_one_round_of_corrections_follows_another_and_mining_follows_none(phantom):
    call = ["label", phantom, "-o", "out"]
    succeeds(*call)
    shutil.copy("out/taxonomy.yaml", "saved.yaml")
    for old, new in (("ventriculomegaly", "wide"), ("wide", "wider")):
        edit("saved.yaml", f"name: {old}", f"name: {new}")
        succeeds(*call, "--taxonomy", "saved.yaml")
    assert "corrections" in refused("taxonomy.yaml", *call)


def test_unchanged_output_needs_no_record(phantom):
    calls = [
        ["label", phantom, "-o", "out"],
        ["evaluate", MODEL, phantom, "--drafts", "out/d.jsonl", "--html", "out/page.html"],
        *(
            ["draft", MODEL, STUDIES / SHOWCASE, "-o", "out", "--format", f]
            for f in ("text", "html")
        ),
    ]
    for call in calls:
        succeeds(*call)
    os.chdir(shutil.copytree("out", "elsewhere/out").rpartition("/")[0])
    for call in calls:
        succeeds(*call)


@pytest.mark.parametrize("option", ["--drafts", "--html"])
def test_evaluate_keeps_the_users_file_and_says_so_before_scoring(phantom, option):
    own = mine("reports.csv")
    refused("reports.csv", "evaluate", MODEL, "no-archive", option, own)
    succeeds("evaluate", MODEL, phantom, option, own, "--overwrite")
    assert own.read_text("utf-8") != "mine"


@pytest.mark.parametrize("saved_by", ["0.1.0", "this version"])
@pytest.mark.parametrize("name", ["taxonomy.yaml", "plan.yaml", "card.md", "model.json"])
def test_an_edited_model_is_kept_and_train_says_so_before_reading(saved_by, name):
    model = foreread.load(MODEL)
    model.save("model") if saved_by == "this version" else shutil.copytree(MODEL, "model")
    assert "no-archive does not exist" in run("train", "no-archive", "-o", "model").stderr
    edit(f"model/{name}", "7", "8")  # each has a 7 among its values
    refused(f"{name} was edited", "train", "no-archive", "-o", "model")
    with pytest.raises(InTheWayError, match=name):
        model.save("model")
    model.save("model", overwrite=True)
    model.save("model")


def test_a_model_is_saved_through_a_link_and_a_circle_of_links_is_refused():
    Path("current").symlink_to(shutil.copytree(MODEL, "model"))
    foreread.load(MODEL).save("current")
    assert Path("current").is_symlink() and "copies" in Path("model/manifest.json").read_text()
    Path("circle").symlink_to("circle")
    refused("circle", "train", "no-archive", "-o", "circle")


def test_a_folder_of_the_users_is_not_taken_for_a_writer():
    shutil.copytree(MODEL, "model")
    notes = mine("model/encoder-notes.onnx")
    foreread.load(MODEL).save("model")
    assert notes.exists()
    mine("model/writer/letter.txt")
    refused("writer", "train", "no-archive", "-o", "model")


@pytest.mark.slow
@pytest.mark.usefixtures("model_folder")  # whose training fills the cache
def test_a_model_is_trained_again_from_its_own_edited_copies(phantom):
    call = ["train", phantom, "-o", "model"]
    shutil.copytree(MODEL, "model")
    QUICK.write("quick.yaml")
    succeeds(*call, "--plan", "quick.yaml")
    plan = edit("model/plan.yaml", "seed: 0", "seed: 1  # mine")
    taxonomy = edit("model/taxonomy.yaml", "name: ventriculomegaly", "name: wide ventricles")
    with_plan = [*call, "--plan", "model/plan.yaml"]
    succeeds(*with_plan, "--taxonomy", "model/taxonomy.yaml")
    assert "wide ventricles" in foreread.load("model").writing.taxonomy.labels("Head")
    assert [Path("model", n).read_bytes() for n in ("plan.yaml", "taxonomy.yaml")] == [
        plan,
        taxonomy,
    ]
    refused("taxonomy.yaml", *with_plan)
    succeeds(*with_plan, "--overwrite")
    assert "wide ventricles" not in Path("model/taxonomy.yaml").read_text()


def test_forget_keeps_every_edit_and_needs_no_option(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FOREREAD_CACHE", str(tmp_path_factory.mktemp("cache")))
    shutil.copytree(MODEL, "model")
    edited = {Path("model", n): edit(f"model/{n}") for n in ("taxonomy.yaml", "card.md")}
    succeeds("forget", "phantom-000", "--model", "model")
    assert edited.items() <= contents().items()
    assert b"phantom-000" not in Path("model/model.json").read_bytes()
    refused("card.md", "train", "no-archive", "-o", "model")


def test_settings_saved_from_python_keep_the_users_file():
    for save in (QUICK.write, foreread.Taxonomy.read(RELEASE / "taxonomy.yaml").save):
        with pytest.raises(InTheWayError):
            save(mine("settings.yaml"))
        save("settings.yaml", overwrite=True)


@pytest.mark.slow
@pytest.mark.usefixtures("model_folder")
def test_ablate_keeps_notes_and_mends_a_damaged_row_on_request(phantom):
    QUICK.write("quick.yaml")
    call = ["ablate", phantom, "--plan", "quick.yaml", "--only", "retrieval/no retrieval"]
    mine("ablations/ablations.md")
    assert "Reading images" not in refused("ablations.md", *call)
    succeeds(*call, "--overwrite")
    succeeds(*call)
    [row] = Path("ablations/rows").iterdir()
    row.write_bytes(row.read_bytes()[:50])
    refused(row.name, *call)
    succeeds(*call, "--overwrite")


@pytest.mark.parametrize("name", ["export", "backup"])
def test_a_copy_of_a_store_replaces_only_an_earlier_copy_and_only_on_request(name):
    shutil.copytree(RELEASE / "store", "store")
    call = [name, "store", "-o", "copy"]
    succeeds(*call)
    notes = mine("copy/notes.txt")
    names = sorted(os.listdir("copy"))
    refused("copy", *call)
    succeeds(*call, "--overwrite")
    assert sorted(os.listdir("copy")) == names and notes.read_text() == "mine"
    mine("other/images/scan.png")
    for folder in ("other", "store"):
        refused(folder, name, "store", "-o", folder, "--overwrite")
    assert sorted(os.listdir()) == ["copy", "other", "store"]


def test_a_backup_never_replaces_a_store_that_has_been_served():
    shutil.copytree(RELEASE / "store", "store")
    succeeds("backup", "store", "-o", "restored")
    Path("restored/serving.lock").touch()
    refused("restored", "backup", "store", "-o", "restored", "--overwrite")


def test_the_demo_keeps_a_model_or_an_archive_that_is_there():
    shutil.copytree(MODEL, "a/model")
    refused("model", "demo", "-o", "a")
    mine("b/archive/reports.csv")
    refused("archive", "demo", "-o", "b", "--overwrite")
    write_phantom(Path("c/archive"), 1)
    refused("archive", "demo", "-o", "c")
    write_phantom(Path("c/archive"), 2, overwrite=True)
    assert len(os.listdir("c/archive/images")) == 3


def test_a_pull_leaves_the_studies_that_are_there():
    class Pacs:
        def find(self, _):
            return ["1.1", "1.2"]

        def fetch(self, uid):
            return [dicom(StudyInstanceUID=uid)]

    own = mine("archive/1.1/00000.dcm")
    pull_studies(Pacs(), {}, Path("archive"), silent)
    assert own.read_text() == "mine" and Path("archive/1.2/00000.dcm").exists()
