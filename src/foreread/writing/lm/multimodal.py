"""The papers' writer: an image-text model that was tuned on the archive."""

import threading
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForImageTextToText

from foreread.llm.messages import Reply
from foreread.runtime.devices import device, precision
from foreread.runtime.pretrained import loading
from foreread.writing.lm.prompt import StudyPrompt
from foreread.writing.lm.settings import PromptSettings
from foreread.writing.lm.speculation import greedy
from foreread.writing.lm.tensors import PromptEncoder


def load_pair(
    name: str, shown: PromptSettings, dtype: torch.dtype, **options: Any
) -> tuple[Any, PromptEncoder]:
    with loading(name, "the writer", "a transformers image-text model with a chat template"):
        model = AutoModelForImageTextToText.from_pretrained(
            name, dtype=dtype, trust_remote_code=False, **options
        )
        return model, PromptEncoder(name, shown)


class MultimodalWriter:
    """A writer that is an image-text model, tuned on the archive and saved with the model."""

    def __init__(self, folder: Path, shown: PromptSettings) -> None:
        model, self.prompter = load_pair(str(folder), shown, precision(), use_safetensors=True)
        self.model = model.to(device()).eval()
        self.stops = {self.prompter.stop, self.prompter.tokenizer.eos_token_id}
        self.most_tokens: int = model.generation_config.max_new_tokens
        self._lock = threading.Lock()

    def inputs(self, prompt: StudyPrompt) -> dict[str, Any]:
        return {
            key: value.to(
                self.model.device, self.model.dtype if value.is_floating_point() else None
            )
            for key, value in self.prompter.inputs([prompt]).items()
        }

    def write(self, prompt: StudyPrompt) -> Reply:
        with self._lock, torch.inference_mode():
            inputs = self.inputs(prompt)
            guesses = [self.prompter.answer(guess) for guess in prompt.guesses]
            written = greedy(self.model, inputs, guesses, self.stops, self.most_tokens)
            finished = written[-1] in self.stops
            text = self.prompter.tokenizer.decode(written[: -1 if finished else None], True)
        return Reply(text.strip(), finished, inputs["input_ids"].shape[1], len(written))
