"""The sections that an archive's reports have."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A part of a report that describes one organ, or everything."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    name: str
    heading: str  # as drafts print it; empty where the archive has none
    aliases: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()


class Layout(BaseModel):
    """How an archive's reports are laid out: their sections in the usual order, and the rest."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    sections: tuple[Section, ...]
    impression: str | None = None
    general: str | None = None  # beside organs' sections, the one for text under no organ
    fields: tuple[str, ...] = ()  # headings over something that is not clinical, in lower case
    boilerplate: tuple[str, ...] = ()  # sentences, in lower case
    signed: bool = False  # reports begin or end with a bare name
