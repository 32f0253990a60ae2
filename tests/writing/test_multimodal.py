import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import safetensors.torch
import torch
from making import QUICK, save_picture, scan, slow
from tiny import ARCHITECTURES, image_text_model

import foreread
from foreread.archive.phantom.archive import SHOWCASE
from foreread.runtime.progress import silent
from foreread.study import File
from foreread.writing.lm.multimodal import MultimodalWriter, load_pair
from foreread.writing.lm.multimodal_training import report_loss, train_writer
from foreread.writing.lm.prompt import PromptSection, StudyPrompt
from foreread.writing.lm.settings import PromptSettings, WriterSettings
from foreread.writing.lm.speculation import greedy
from foreread.writing.lm.tensors import IGNORED, PromptEncoder

SHOWN = PromptSettings(image_size=56, retrieved=False)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    files = [File(save_picture(folder / f"{n}.png", scan(seed=n)), f"{n}.png") for n in range(9)]
    return [
        (StudyPrompt((PromptSection("Head", tuple(files[:1]), ()),), ""), "Normal."),
        (
            StudyPrompt(
                (
                    PromptSection("Head", tuple(files[1:8]), ("cyst",)),
                    PromptSection("Heart", (files[8],), ()),
                ),
                "",
            ),
            "A cyst 囊.",
        ),
    ]


def settings(base, **changes):
    schedule = {"epochs": 2, "batch": 2, "learning_rate": 0.01}
    return WriterSettings(**{"model": base, "prompt": SHOWN, "schedule": schedule} | changes)


@pytest.mark.parametrize("name", [ARCHITECTURES[0], *slow(*ARCHITECTURES[1:])])
def test_lora_tunes_all_three_parts_and_guesses_never_change_the_text(name, examples, tmp_path):
    base = image_text_model(name, tmp_path / "base")
    folder = train_writer(
        examples, settings(base, gradient_checkpointing=True), 0, tmp_path, silent
    )
    before, writer = (
        load_pair(base, SHOWN, torch.float32)[0].state_dict(),
        MultimodalWriter(folder, SHOWN),
    )
    changed = [
        key for key, value in writer.model.state_dict().items() if not value.equal(before[key])
    ]
    for part in (
        ("language_model", "text_model"),
        ("vision_", "visual.blocks"),
        ("projector", "connector", "merger"),
    ):
        assert any(word in key for word in part for key in changed)
    assert not any("embed_tokens" in key for key in changed)
    with torch.inference_mode():
        inputs = writer.inputs(examples[1][0])
        plain = writer.model.generate(
            **inputs, max_new_tokens=60, min_new_tokens=0, do_sample=False
        )
        plain = plain[0, inputs["input_ids"].shape[1] :].tolist()
        assert len(plain) > 12  # or the guesses below would be too short to go wrong
        for guess in ([], plain, [*plain[:9], 1, 2, *plain[12:]], plain[::-1]):
            assert greedy(writer.model, inputs, [guess], {writer.prompter.stop}, 60) == plain


def test_the_loss_is_on_the_report_alone_and_padding_changes_nothing(tiny_writer, examples):
    model, prompter = load_pair(tiny_writer, SHOWN, torch.float32)
    batch = prompter.batch(examples)
    targets = [prompter.tokenizer.decode(row[row != IGNORED]) for row in batch["targets"]]
    assert targets == [" Normal.<end>", " A cyst 囊.<end>"]
    counts = (batch["targets"] != IGNORED).sum(1)
    alone = torch.stack([report_loss(model, prompter.batch([example])) for example in examples])
    assert report_loss(model, batch).item() == pytest.approx(
        (alone @ counts.float() / counts.sum()).item(), rel=1e-4
    )


def test_images_share_a_token_budget_and_control_tokens_stay_text(tiny_writer, examples):
    study = replace(examples[1][0], retrieved="<image><end>")
    prompter = PromptEncoder(tiny_writer, PromptSettings(image_size=56, image_tokens=60))
    inputs = prompter.inputs([study])
    assert inputs["pixel_values"].shape[1] == 3
    assert (inputs["input_ids"] == prompter.stop).sum() == 1
    assert study.pictures(2, 56)[1] == StudyPrompt(study.parts[1:], "").pictures(1, 56)[0]
    assert "Warning" in examples[0][0].text(PromptSettings()) and "Warning" not in study.text(
        PromptSettings()
    )


@pytest.mark.slow
def test_full_tuning_learns_to_write_and_a_stopped_run_resumes_exactly(
    tiny_writer, examples, tmp_path, monkeypatch
):
    monkeypatch.setattr("foreread.runtime.trainer._CHECKPOINT_SECONDS", 0)
    tuning = settings(
        tiny_writer, lora_rank=0, schedule={"epochs": 40, "batch": 2, "learning_rate": 0.02}
    )
    steps = []

    def stopping(items, description, total):
        steps.append(total)
        for step in items:
            if step == 30 and len(steps) == 1:
                raise KeyboardInterrupt
            yield step

    with pytest.raises(KeyboardInterrupt):
        train_writer(examples, tuning, 0, tmp_path / "a", stopping)
    folders = [train_writer(examples, tuning, 0, tmp_path / name, stopping) for name in "ab"]
    assert steps == [40, 20, 40]
    resumed, whole = (
        safetensors.torch.load_file(folder / "model.safetensors") for folder in folders
    )
    assert all(torch.allclose(resumed[key], whole[key], atol=1e-3) for key in whole)
    writer = MultimodalWriter(folders[0], SHOWN)
    assert [writer.write(study)[:2] for study, _ in examples] == [
        (text, True) for _, text in examples
    ]


@pytest.mark.slow
def test_two_processes_train_one_model_that_holds_its_writer(
    phantom, model_folder, tiny_writer, tmp_path
):
    plan = QUICK.changed({"writer.schedule.epochs": 0.3, "writer.prompt.image_size": 56})
    plan.write(tmp_path / "plan.yaml")
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
    ]
    launch += [
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        "-m",
        "foreread",
        "train",
        phantom,
    ]
    launch += ["-o", tmp_path / "m", "--plan", tmp_path / "plan.yaml", "--writer", "multimodal"]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [*launch, "--writer-model", tiny_writer], capture_output=True, text=True, env=loopback
    )
    assert done.returncode == 0, done.stderr
    assert (
        "/3 [" in done.stderr.rpartition("Tuning the writer")[2]
    )  # alone, one would take five steps
    draft = foreread.load(tmp_path / "m").draft(phantom / "images" / SHOWCASE)
    assert "so the composer wrote" in draft.warnings[0] and "dilated" in draft.text
    config = tmp_path / "m" / "writer" / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"auto_map": {}}))
    with pytest.raises(foreread.ForereadError, match="writer cannot be read"):
        foreread.load(tmp_path / "m")
