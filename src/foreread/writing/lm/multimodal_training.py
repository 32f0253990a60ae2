"""Tune an image-text model to write the archive's reports."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
from accelerate import PartialState
from transformers import GenerationConfig, set_seed

from foreread.runtime.devices import precision
from foreread.runtime.progress import Progress
from foreread.runtime.trainer import tune_model
from foreread.writing.lm.multimodal import load_pair
from foreread.writing.lm.prompt import StudyPrompt
from foreread.writing.lm.settings import WriterSettings
from foreread.writing.lm.tensors import IGNORED


def train_writer(
    examples: Sequence[tuple[StudyPrompt, str]],
    settings: WriterSettings,
    seed: int,
    folder: Path,
    progress: Progress,
) -> Path:
    """The folder of the tuned model, in `folder`. Whatever is done there already is kept."""
    finished, checkpoints = folder / "writer", folder / "checkpoints"
    if finished.exists():
        return finished
    set_seed(seed)
    # Updates to a weight are too small to add to it in 16 bits, so only frozen ones are kept so.
    dtype = precision() if settings.lora_rank else torch.float32
    model, prompter = load_pair(settings.model, settings.prompt, dtype)
    if settings.gradient_checkpointing:
        model.activation_checkpointing_enable({"use_reentrant": False})
    if settings.lora_rank:
        model = peft.get_peft_model(model, _lora(model, settings.lora_rank))
    saves = tune_model(
        model,
        examples,
        prompter.batch,
        report_loss,
        settings.schedule,
        seed,
        checkpoints,
        progress,
        "Tuning the writer",
    )
    if saves:
        model = model.merge_and_unload() if settings.lora_rank else model
        longest = max(len(prompter.answer(report)) for _, report in examples)
        model.generation_config = GenerationConfig(  # type: ignore[no-untyped-call]
            # Room for more than any training report. An answer that outruns it is taken as cut off.
            max_new_tokens=longest + longest // 4 + 16,
            eos_token_id=prompter.stop,
            pad_token_id=prompter.tokenizer.pad_token_id,
        )
        model.to(precision()).save_pretrained(folder / "partial")
        prompter.processor.save_pretrained(folder / "partial")
        (folder / "partial").rename(finished)
        shutil.rmtree(checkpoints, ignore_errors=True)
    PartialState().wait_for_everyone()
    return finished


def report_loss(model: Any, batch: dict[str, Any]) -> torch.Tensor:
    """Next-token cross-entropy on the report. The prompt's scores are not even computed."""
    targets = batch["targets"]
    inputs = {key: value for key, value in batch.items() if key != "targets"}
    scores = model(**inputs, use_cache=False, logits_to_keep=targets.shape[1]).logits
    return torch.nn.functional.cross_entropy(
        scores.flatten(0, 1).float(), targets.flatten(), ignore_index=IGNORED
    )


def _lora(model: Any, rank: int) -> peft.LoraConfig:
    """Every linear layer of the decoder, vision encoder and projector.

    A projector that has no linear layer, such as Gemma 3's, is tuned whole.
    """
    whole = [
        name
        for name, module in model.named_modules()
        if name.endswith("projector")
        and not any(isinstance(part, torch.nn.Linear) for part in module.modules())
    ]
    return peft.LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules="all-linear", modules_to_save=whole or None
    )
