import json

import pytest
from making import QUICK, command

import foreread
from foreread.evaluation.ablation.runner import AblationRunner


@pytest.mark.usefixtures("model_folder")  # whose training fills the cache
def test_the_verifier_mends_what_whole_report_retrieval_gets_wrong(phantom, tmp_path):
    row = "image to report (O2M)"
    tables = foreread.ablate(phantom, tmp_path, plan=QUICK, only=[f"retrieval/{row}"]).tables
    before, after = (side["balanced_accuracy"].value for side in tables["retrieval"][row].values())
    assert before < after
    assert f"| {row} | after |" in (tmp_path / "ablations.md").read_text()


@pytest.mark.usefixtures("model_folder")
def test_before_the_verifier_labels_are_stated_from_their_best_f1_thresholds(
    phantom, tmp_path, monkeypatch
):
    monkeypatch.setattr("foreread.training.sections.threshold", lambda *_: 0)
    tables = foreread.ablate(phantom, tmp_path, plan=QUICK, only="guidance/predicted labels").tables
    before, after = tables["guidance"]["predicted labels"].values()
    assert (before["recall"].value, before["false_alarms"].value) == (1, 1)
    assert after["false_alarms"].value < 0.2


@pytest.mark.slow
def test_every_row_is_scored_and_a_stopped_run_resumes(phantom, tmp_path, scripted, monkeypatch):
    write, done = AblationRunner.write, []

    def stopping(self, row, plan):
        if len(done) == 2:
            done.append(None)
            raise KeyboardInterrupt
        done.append(row)
        return write(self, row, plan)

    monkeypatch.setattr(AblationRunner, "write", stopping)
    server = scripted(lambda _: "Head: A large tumour.\nHeart: A pericardial effusion.")
    options = {"plan": QUICK, "zero_shot": foreread.Llm(server.url)}
    with pytest.raises(KeyboardInterrupt):
        foreread.ablate(phantom, tmp_path, **options)
    tables = foreread.ablate(phantom, tmp_path, **options).tables
    assert all(done.count(row) == 1 for row in done)
    assert sum(map(len, tables.values())) == 19

    def score(table, row, side, name="balanced_accuracy"):
        return tables[table][row][side][name].value

    assert score("retrieval", "by organ (M-O2O)", "before", "r@1") > 0.8
    assert score("retrieval", "image to report (O2M)", "before") < score(
        "retrieval", "image to report (O2M)", "after"
    )
    assert score("guidance", "image + true labels", "after") == 1
    assert score("zero-shot", "server, image alone", "before") < 0.5
    assert score("zero-shot", "server, image alone", "after") > 0.9
    assert "Findings" not in str(server.requests[0]["messages"][1])
    assert json.loads((tmp_path / "ablations.json").read_text()).keys() == tables.keys()
    assert "| global + trend | after |" in (tmp_path / "ablations.md").read_text()


@pytest.mark.slow
def test_a_tuned_writer_is_shared_by_predicted_and_true_labels(
    phantom, tiny_writer, tmp_path, monkeypatch
):
    from foreread.writing.lm import multimodal_training

    tuned, tune_model = [], multimodal_training.tune_model
    monkeypatch.setattr(
        multimodal_training, "tune_model", lambda *given: tuned.append(1) or tune_model(*given)
    )
    plan = QUICK.changed(
        {
            "writer.kind": "multimodal",
            "writer.model": tiny_writer,
            "writer.schedule.epochs": 0.1,
            "writer.prompt.image_size": 56,
        }
    )
    rows = ["guidance/predicted labels", "guidance/true labels", "retrieval/image to report (O2M)"]
    tables = foreread.ablate(phantom, tmp_path, plan=plan, only=rows).tables
    assert len(tuned) == 2
    assert tables["guidance"]["true labels"]["before"]["cider"].value < 0.1
    assert tables["guidance"]["true labels"]["after"]["balanced_accuracy"].value == 1


@pytest.mark.slow
def test_an_unknown_table_is_named(phantom, tmp_path):
    done = command("ablate", phantom, "-o", tmp_path, "--only", "nothing")
    assert done.returncode == 2 and "The tables are retrieval" in done.stderr
