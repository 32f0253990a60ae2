"""Every writer gives the same statements, with the same slots and sources. Only words differ."""

from dataclasses import replace

import pytest
from making import reworded_report, slow

import foreread
from foreread.archive.phantom.archive import SHOWCASE
from foreread.drafting.drafter import Drafter
from foreread.runtime.progress import silent


@pytest.fixture
def composer(model):
    return model


@pytest.fixture
def server(model, phantom, scripted):
    answer = reworded_report(model.draft(phantom / "images" / SHOWCASE))
    return foreread.Model(model.contents, "server", foreread.Llm(scripted(lambda _: answer).url))


@pytest.fixture
def multimodal(model, phantom, tiny_writer, tmp_path):
    """A tiny real model that has learned one report by heart."""
    from foreread.writing.lm.multimodal_training import train_writer

    class Listener:
        def write(self, prompt):
            self.prompt = prompt

    [seen] = model.observe(model.find_studies([phantom / "images" / SHOWCASE]))
    listener = Listener()
    answer = reworded_report(Drafter(model.state, model.writing, listener).draft(*seen))
    plan = model.state.plan.changed(
        {
            "writer.model": tiny_writer,
            "writer.lora_rank": 0,
            "writer.prompt": {"image_size": 56, "retrieved": False},
            "writer.schedule": {"epochs": 200, "batch": 1, "learning_rate": 0.02},
        }
    )
    folder = train_writer([(listener.prompt, answer)], plan.writer, 0, tmp_path, silent)
    state = model.state.model_copy(update={"plan": plan})
    return foreread.Model(model.contents._replace(state=state, writer=folder), "multimodal")


@pytest.mark.parametrize("writer", ["composer", "server", *slow("multimodal")])
def test_each_writer_gives_statements_with_slots_and_sources(writer, request, model, phantom):
    study = phantom / "images" / SHOWCASE
    draft, composed = request.getfixturevalue(writer).draft(study), model.draft(study)
    assert not draft.warnings
    head = draft.sections[0]
    [finding] = [statement for statement in head.statements if statement.kind == "finding"]
    assert ("appear dilated" in finding.text) == (writer != "composer")
    assert "ventriculomegaly" in finding.findings and finding.probability >= 0.5
    assert finding.source == "images" and model.case_text(finding.cases[0], "Head")
    assert "measurement" in {slot.kind for slot in finding.slots}
    assert all(slot.text.lower() in finding.text.lower() for slot in finding.slots)
    assert head.text == " ".join(statement.text for statement in head.statements)
    for section, own in zip(draft.sections, composed.sections, strict=True):
        assert (section.state, section.suggestions) == (own.state, own.suggestions)
        assert [replace(s, text="") for s in section.statements] == [
            replace(s, text="") for s in own.statements
        ]
