"""A model behind an OpenAI-compatible URL."""

import base64
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import openai

from foreread.errors import LlmError
from foreread.llm.messages import Reply, Request


class Server:
    """A language model behind an OpenAI-compatible URL."""

    def __init__(self, url: str, model: str | None, timeout: float, retries: int) -> None:
        self._url, self._named, self._takes_temperature = url, model, True
        with self._explained():
            self._client = openai.OpenAI(
                base_url=url,
                # Left to itself, the library would send the user's OpenAI key to any server.
                api_key=os.environ.get("FOREREAD_LLM_KEY") or "none",
                timeout=timeout,
                max_retries=retries,
                # A proxy or a redirect would take reports to an address that the user never gave.
                http_client=openai.DefaultHttpxClient(trust_env=False, follow_redirects=False),
            )

    @property
    def identity(self) -> object:
        return self._url, self._model

    @cached_property
    def _model(self) -> str:
        if self._named:
            return self._named
        with self._explained():
            names = [model.id for model in self._client.models.list()]
        if len(names) != 1:
            raise LlmError(
                f"{self._url} serves {len(names)} models. Name one with --llm-model, such as "
                f"{', '.join(names[:5])}."
            )
        return names[0]

    def answer(self, request: Request, most_tokens: int) -> Reply:
        options: dict[str, Any] = {"model": self._model, "max_completion_tokens": most_tokens}
        options["messages"] = [
            {"role": "system", "content": request.instructions},
            {"role": "user", "content": _content(request)},
        ]
        if request.schema:
            shape = {"name": "answer", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        with self._explained():
            done = self._create(options, request.temperature)
            choice, usage = done.choices[0], done.usage
            return Reply(
                choice.message.content or "",
                choice.finish_reason == "stop",
                usage.prompt_tokens if usage else 0,
                usage.completion_tokens if usage else 0,
            )

    def _create(self, options: dict[str, Any], temperature: float) -> Any:
        try:
            if self._takes_temperature:
                return self._client.chat.completions.create(**options, temperature=temperature)
        except openai.BadRequestError as error:
            if error.param != "temperature":
                raise
            self._takes_temperature = False  # reasoning models fix their own
        return self._client.chat.completions.create(**options)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except openai.APITimeoutError as error:
            raise LlmError(f"{self._url} did not answer in time.") from error
        except openai.APIConnectionError as error:
            raise LlmError(f"Cannot reach {self._url}. Is the server running?") from error
        except openai.APIStatusError as error:
            remedy = {
                401: "Put its key in FOREREAD_LLM_KEY.",
                404: "Check the model's name, and that the URL ends as /v1 does.",
                429: "Lower --llm-concurrency, or run again later: answers so far are kept.",
            }.get(error.status_code, error.message[:300])
            raise LlmError(f"{self._url} answered {error.status_code}. {remedy}") from error
        except Exception as error:  # the library passes on whatever a wrong URL or body gives
            raise LlmError(f"{self._url} is not an OpenAI-compatible server.") from error


def _content(request: Request) -> Any:
    if not request.pictures:
        return request.data
    urls = (f"data:image/jpeg;base64,{base64.b64encode(p).decode()}" for p in request.pictures)
    return [
        *({"type": "image_url", "image_url": {"url": url}} for url in urls),
        {"type": "text", "text": request.data},
    ]
