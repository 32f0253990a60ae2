"""Tuning the last blocks, and the multimodal writer."""

import tempfile
from pathlib import Path

import numpy as np
from inputs import test_studies
from timing import compare, row, seconds

import foreread
from foreread.drafting.assess import Assessor
from foreread.drafting.corrections import Corrections
from foreread.runtime.progress import silent

CASES, EPOCHS, REPORTS = 8, 30, 8  # ORM-RAG tunes for 30 epochs


def tuning(given):
    from foreread.vision.finetune.settings import TuningSettings
    from foreread.vision.finetune.training import LossConstants, TuningCase, tune

    examples = [
        TuningCase(0, tuple((image.file, 0) for image in study.images[:2]), np.array([n % 2 == 0]))
        for n, study in enumerate(test_studies(given.archive)[:CASES])
    ]

    def run(cached, epochs=EPOCHS):
        settings = TuningSettings(
            loss="retrieval", cache_activations=cached, schedule={"epochs": epochs}
        )
        with tempfile.TemporaryDirectory() as scratch:
            tune(examples, 1, settings, LossConstants(0, 0.33, 0.07), 0, Path(scratch), silent)

    run(True, 0.1)
    job = f"tuning the last two blocks, {2 * CASES} images, {EPOCHS} epochs"
    compare(job, "without cached activations", lambda: run(True), lambda: run(False), 1)


def writer(given):
    """Both sides are timed from the briefing to the text."""
    import torch

    model, ours, theirs, tokens, same = foreread.load(given.writer), 0, 0, 0, 0
    multimodal, drafter = model.writer, model.drafter
    assessor = Assessor(model.state, model.writing)

    @torch.inference_mode()
    def generate(prompt):
        inputs = multimodal.inputs(prompt)
        written = multimodal.model.generate(**inputs, do_sample=False)[
            0, inputs["input_ids"].shape[1] :
        ]
        return multimodal.prompter.tokenizer.decode(written, skip_special_tokens=True).strip()

    for number, (study, observation) in enumerate(
        model.observe(test_studies(given.archive)[: REPORTS + 1])
    ):
        assessed, _ = assessor.assess(study, observation, Corrections())
        prompt, texts = drafter.prompt(assessed, drafter.compose(assessed)), []
        spent = seconds(lambda p=prompt, texts=texts: texts.append(multimodal.write(p)))
        if number:  # the first only warms up
            ours, tokens = ours + spent, tokens + texts[0].tokens_written
            theirs += seconds(lambda p=prompt, texts=texts: texts.append(generate(p)))
            same += texts[0].text == texts[1]
    row(
        f"multimodal writer, {REPORTS} reports, {tokens:,} tokens, {same} texts the same",
        "`generate`",
        ours,
        theirs,
    )
