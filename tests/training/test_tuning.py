from contextlib import closing

import pytest
import torch
from making import QUICK, altered
from tiny import encoder

import foreread
from foreread.archive.phantom.archive import SHOWCASE
from foreread.archive.read import read_archive
from foreread.runtime.progress import silent
from foreread.training.pipeline import Training
from foreread.training.writer import writer_examples
from foreread.vision.finetune.encoder import TunableEncoder
from foreread.vision.finetune.settings import TuningSettings


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return encoder(tmp_path_factory.mktemp("encoder"))


@pytest.mark.parametrize("name", ["fact-flow", "orm-rag"])
@pytest.mark.slow
def test_a_papers_plan_trains_saves_and_drafts(name, phantom, tiny, tiny_writer, tmp_path):
    plan = foreread.Plan.read(name).changed(
        {
            "tuning.encoder": tiny,
            "tuning.image_size": 64,
            "tuning.schedule": {"epochs": 1, "batch": 8, "learning_rate": 0.001},
            "writer.model": tiny_writer,
            "writer.prompt.image_size": 56,
            "writer.schedule.epochs": 0.1,
        }
    )
    archive = altered(
        phantom, tmp_path / "a", image=lambda row: row | {"modality": row["organ"] == "head"}
    )
    trained = foreread.train(archive, tmp_path / "m", plan=plan)
    loaded = foreread.load(tmp_path / "m")
    assert len({trunk.graph for trunk in loaded.contents.tuned}) == (
        2 if name == "fact-flow" else 1
    )
    draft = loaded.draft(phantom / "images" / SHOWCASE)
    assert draft.status == "drafted" and draft == trained.draft(phantom / "images" / SHOWCASE)
    # Only the fold that tuning never saw calibrates.
    assert loaded.state.card.sections["Head"].cases < len(loaded.writing.sections["Head"].cases) / 3


def test_the_small_plans_differ_from_the_papers_only_in_size():
    for name in ("fact-flow", "orm-rag"):
        full, small = foreread.Plan.read(name), foreread.Plan.read(f"{name}-small")
        assert (full.retriever, full.routing, full.tuning.loss) == (
            small.retriever,
            small.routing,
            small.tuning.loss,
        )
        assert (
            full.writer.prompt.labels == small.writer.prompt.labels != full.writer.prompt.retrieved
        )


@pytest.mark.parametrize("name", ["tiny", "facebook/dinov2-small"])
def test_only_the_last_blocks_learn_and_cached_activations_give_the_same_features(tiny, name):
    settings = TuningSettings(
        encoder=tiny if name == "tiny" else name, image_size=56 if "/" in name else 64
    )
    cached, plain = (
        TunableEncoder(settings),
        TunableEncoder(settings.model_copy(update={"cache_activations": False})),
    )
    pixels = torch.randint(256, (3, settings.image_size, settings.image_size, 3), dtype=torch.uint8)
    assert cached.prepare(pixels).dtype == torch.float16
    assert torch.allclose(cached(cached.prepare(pixels)), plain(plain.prepare(pixels)), atol=0.02)
    learning = [
        any(w.requires_grad for w in block.parameters()) for block in cached.backbone.blocks()
    ]
    assert learning[-3:] == [False, True, True]


def test_a_writer_is_taught_true_labels_and_never_the_patients_own_text(phantom, tmp_path):
    """Each patient's studies all say the same thing, and no other patient's say it."""
    words = [
        "nodule",
        "cyst",
        "effusion",
        "cavity",
        "mass",
        "scar",
        "fracture",
        "abscess",
        "polyp",
        "stone",
        "hernia",
        "ulcer",
    ]

    def personal(row):
        patient = sum(map(ord, row["study_id"])) % len(words)
        return row | {"patient_id": patient, "split": "", "report": f"There is a {words[patient]}."}

    plan = QUICK.changed({"routing.threshold": 0})
    taxonomy = foreread.Taxonomy(language="en", findings=[{"name": w, "terms": [w]} for w in words])
    archive = read_archive(altered(phantom, tmp_path, personal, None))
    with closing(Training(archive, plan, silent, lambda _: None, taxonomy)) as training:
        examples = writer_examples(
            training.training_set, training.labelling, training.model(plan).writing, plan
        )
    assert len(examples) == 71
    for prompt, report in examples.values():
        assert report == f"There is a {prompt.parts[0].labels[0]}."
        assert prompt.retrieved and prompt.retrieved != report
