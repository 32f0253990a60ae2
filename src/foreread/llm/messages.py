"""What goes to a language model, and what comes back."""

from typing import Any, NamedTuple, Protocol


class Request(NamedTuple):
    """One question for a language model.

    `instructions` are foreread's own words. Whatever came from an archive is in `data`.
    """

    instructions: str
    data: str
    pictures: tuple[bytes, ...] = ()  # JPEG
    schema: dict[str, Any] | None = None
    temperature: float = 0


class Reply(NamedTuple):
    """A language model's answer, and the tokens that it cost."""

    text: str
    finished: bool  # false if it was cut off
    tokens_read: int = 0
    tokens_written: int = 0


class Backend(Protocol):
    """Where requests are answered: a server, or a model in this process."""

    @property
    def identity(self) -> object:
        """What tells this model's replies from another's."""

    def answer(self, request: Request, most_tokens: int) -> Reply: ...
