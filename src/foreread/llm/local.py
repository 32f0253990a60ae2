"""A transformers chat model in this process, held to a JSON schema token by token."""

import threading
from typing import Any

import llguidance
import llguidance.hf
import torch
import transformers

from foreread.errors import LlmError
from foreread.llm.messages import Reply, Request
from foreread.runtime.cache import source_stamp
from foreread.runtime.devices import device, precision
from foreread.runtime.pretrained import loading


class Local:
    """A transformers chat model that runs in this process, one request at a time."""

    def __init__(self, name: str) -> None:
        self.identity: object = source_stamp(name)
        self._lock = threading.Lock()
        with loading(name, "the language model", "a transformers chat model, or a server's URL"):
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
            self._tokenizer = tokenizer
            self._tokenizer.get_chat_template()
            model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=precision())
            self._model = model.to(device()).eval()
            self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer)

    def answer(self, request: Request, most_tokens: int) -> Reply:
        if request.pictures:
            raise LlmError("A local language model reads no images. Give a server's URL.")
        messages = [{"role": "user", "content": f"{request.instructions}\n\n{request.data}"}]
        sampling = {"temperature": request.temperature} if request.temperature else {}
        with self._lock, torch.inference_mode():
            prompt = self._tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
            ).to(self._model.device)
            read = prompt["input_ids"].shape[1]
            held = [_Schema(self._vocabulary, request.schema, read)] if request.schema else []
            written = self._model.generate(
                **prompt,
                max_new_tokens=most_tokens,
                do_sample=bool(sampling),
                logits_processor=held,
                **sampling,
            )[0, read:]
            text = self._tokenizer.decode(written, skip_special_tokens=True)
        return Reply(text, len(written) < most_tokens, read, len(written))


class _Schema:
    def __init__(self, vocabulary: Any, schema: dict[str, Any], prompt_length: int) -> None:
        grammar = llguidance.LLMatcher.grammar_from_json_schema(
            schema, {"whitespace_flexible": False}
        )
        self._matcher, self._prompt_length = (
            llguidance.LLMatcher(vocabulary, grammar),
            prompt_length,
        )

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if tokens.shape[1] > self._prompt_length:
            self._matcher.consume_token(int(tokens[0, -1]))
        bias = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        allowed = torch.nn.functional.pad(bias, (0, scores.shape[1] - len(bias))).bool()
        return scores.masked_fill(~allowed.to(scores.device), -torch.inf)
