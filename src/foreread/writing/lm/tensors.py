"""Turn prompts into the tensors that a transformers image-text model reads."""

from collections.abc import Sequence
from typing import Any

import PIL.Image
import torch
from transformers import AutoConfig, AutoProcessor

from foreread.writing.lm.prompt import StudyPrompt
from foreread.writing.lm.settings import PromptSettings

IGNORED = -100  # PyTorch's mark for a target that the loss skips
_MARK = "\ue000"  # stands for the report while a chat template is taken apart


class PromptEncoder:
    """Turns prompts and reports into one image-text model's tensors, by its chat template."""

    def __init__(self, name: str, shown: PromptSettings) -> None:
        self.processor: Any = AutoProcessor.from_pretrained(name)  # type: ignore[no-untyped-call]
        self.tokenizer, self._shown = self.processor.tokenizer, shown
        self.tokenizer.padding_side = "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self._options = _without_tiling(self.processor, AutoConfig.from_pretrained(name), shown)
        answered = [*_asking("?", 0), {"role": "assistant", "content": [_text(_MARK)]}]
        asked = self.processor.apply_chat_template(answered[:1], add_generation_prompt=True)
        whole = self.processor.apply_chat_template(answered)
        self._lead, _, ending = whole.removeprefix(asked).partition(_MARK)
        self._lead = self._lead if whole.startswith(asked) else ""
        [self.stop, *_] = self._ids(ending.strip()) or [self.tokenizer.eos_token_id]
        blank = PIL.Image.new("RGB", (shown.image_size,) * 2)
        with_one, with_two = (
            self._tensors(["?"], [[blank] * n])["input_ids"].shape[1] for n in (1, 2)
        )
        self._most_images = max(shown.image_tokens // (with_two - with_one), 1) * shown.images

    def inputs(self, prompts: Sequence[StudyPrompt]) -> dict[str, Any]:
        size = self._shown.image_size
        return self._tensors(
            [self._plain(prompt.text(self._shown)) for prompt in prompts],
            [prompt.pictures(self._most_images, size) for prompt in prompts],
        )

    def answer(self, report: str) -> list[int]:
        return [*self._ids(self._lead + self._plain(report)), self.stop]

    def batch(self, examples: list[tuple[StudyPrompt, str]]) -> dict[str, Any]:
        """Prompts followed by their reports. `targets` covers the reports alone."""
        answers = [torch.tensor(self.answer(report)) for _, report in examples]
        targets = torch.nn.utils.rnn.pad_sequence(answers, True, IGNORED)
        inputs = self.inputs([prompt for prompt, _ in examples])
        fed = targets[:, :-1].masked_fill(targets[:, :-1] == IGNORED, self.tokenizer.pad_token_id)
        return continued(inputs, fed) | {"targets": targets}

    def _tensors(self, texts: list[str], pictures: list[list[PIL.Image.Image]]) -> dict[str, Any]:
        chats = [
            self.processor.apply_chat_template(
                _asking(text, len(images)), add_generation_prompt=True
            )
            for text, images in zip(texts, pictures, strict=True)
        ]
        opened = chats[0].startswith(self.tokenizer.bos_token or _MARK)
        shown = {"images": pictures, **self._options} if any(pictures) else {}
        return dict(
            self.processor(
                text=chats,
                padding=True,
                add_special_tokens=not opened,
                return_tensors="pt",
                **shown,
            )
        )

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    def _plain(self, text: str) -> str:
        """Archive text that spells a control token, such as <image>, stays text."""
        for token in self.tokenizer.get_added_vocab():
            if len(token.strip()) > 1 and token in text:
                text = text.replace(token, f"{token[0]} {token[1:]}")
        return text


def continued(inputs: dict[str, Any], tokens: torch.Tensor) -> dict[str, Any]:
    """The prompts with text tokens after them."""
    tails = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
    tails |= {key: torch.zeros_like(tokens) for key in inputs if key.endswith("token_type_ids")}
    return inputs | {key: torch.cat([inputs[key], tail], 1) for key, tail in tails.items()}


def _asking(text: str, pictures: int) -> list[dict[str, Any]]:
    return [{"role": "user", "content": [*([{"type": "image"}] * pictures), _text(text)]}]


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _without_tiling(processor: Any, config: Any, shown: PromptSettings) -> dict[str, Any]:
    """One tile an image. Tiles multiply a prompt's cost many times over."""
    images = processor.image_processor
    if hasattr(images, "do_image_splitting"):  # Idefics and SmolVLM, which take any size
        cell = config.vision_config.patch_size * config.scale_factor
        side = max(shown.image_size // cell, 1)
        images.do_image_splitting, processor.image_seq_len = False, side**2
        size = {"longest_edge": side * cell}
        return {"size": size, "max_image_size": size}
    return {"crop_to_patches": False} if hasattr(images, "crop_to_patches") else {}
