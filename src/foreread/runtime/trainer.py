"""Tune a PyTorch model on every device that accelerate gives, with checkpoints that resume."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from foreread.errors import ModelError
from foreread.runtime.cache import keep_if_sound, seal
from foreread.runtime.devices import device, precision
from foreread.runtime.progress import Progress
from foreread.runtime.schedule import Schedule

T = TypeVar("T")

# About the most work that a stopped run loses.
_CHECKPOINT_SECONDS = 300
# Steps between looks at the clock, since every process must then wait to hear the answer.
_CLOCK_STEPS = 10


def tune_model(
    model: torch.nn.Module,
    examples: Sequence[T],
    collate: Callable[[list[T]], dict[str, Any]],
    loss: Callable[[Any, dict[str, Any]], torch.Tensor],
    schedule: Schedule,
    seed: int,
    checkpoints: Path,
    progress: Progress,
    description: str,
) -> bool:
    """Tune `model` in place, from the last of `checkpoints`. True in the process that saves."""

    class Tuner(Trainer):
        def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> Any:
            return loss(model, inputs)

    arguments = _OneDeviceEach(
        str(checkpoints),
        num_train_epochs=schedule.epochs,
        per_device_train_batch_size=schedule.batch,
        learning_rate=schedule.learning_rate,
        weight_decay=schedule.weight_decay,
        lr_scheduler_type="cosine",
        warmup_steps=0.05,
        bf16=precision() == torch.bfloat16,
        use_cpu=device().type == "cpu",
        seed=seed,
        save_strategy="no",  # by the clock instead
        save_total_limit=2,
        logging_strategy="no",
        report_to="none",
        disable_tqdm=True,
        remove_unused_columns=False,
        dataloader_pin_memory=device().type == "cuda",
        dataloader_num_workers=min(8, os.cpu_count() or 1) if device().type == "cuda" else 0,
        ddp_find_unused_parameters=True,
    )
    numbers: Any = range(len(examples))
    trainer = Tuner(
        model,
        arguments,
        data_collator=lambda batch: collate([examples[n] for n in batch]),
        train_dataset=numbers,
        callbacks=[_Watch(progress, description)],
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_whole(checkpoints))
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise ModelError("Tuning diverged. Lower the plan's learning_rate.")
    return trainer.is_world_process_zero()


class _OneDeviceEach(TrainingArguments):
    """Given several GPUs in one process, DataParallel would cut a study's images apart."""

    @property
    def n_gpu(self) -> int:
        return min(int(super().n_gpu), 1)


def _last_whole(checkpoints: Path) -> str | None:
    """The last checkpoint that was neither interrupted nor damaged since."""
    whole = filter(keep_if_sound, list(checkpoints.glob("checkpoint-*")))
    last = max(whole, key=lambda folder: int(folder.name.partition("-")[2]), default=None)
    return str(last) if last else None


class _Watch(TrainerCallback):
    """Shows progress, and asks for a checkpoint when the last is some minutes old."""

    def __init__(self, progress: Progress, description: str) -> None:
        self._progress, self._description, self._saved = progress, description, time.monotonic()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        left = state.max_steps - state.global_step
        self._steps = iter(self._progress(range(left), self._description, left))
        next(self._steps, None)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        next(self._steps, None)
        if state.global_step % _CLOCK_STEPS == 0:
            due = [time.monotonic() - self._saved > _CHECKPOINT_SECONDS]
            if torch.distributed.is_initialized():  # every process must save, or none
                torch.distributed.broadcast_object_list(due)
            control.should_save |= due[0]

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if torch.distributed.is_initialized():  # each process adds a file of its own
            torch.distributed.barrier()
        if state.is_world_process_zero:
            seal(Path(args.output_dir, f"checkpoint-{state.global_step}"))
        self._saved = time.monotonic()
