"""The kinds of text that people type into the service."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from foreread import limits

# Every control character but the tab and the line feed.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _plain(text: str) -> str:
    """Word's line and page breaks are line breaks. No format can carry the other controls."""
    return _CONTROL.sub("", re.sub(r"\r\n?|[\v\f]", "\n", text))


Prose = Annotated[
    str, StringConstraints(max_length=limits.REPORT_CHARACTERS), AfterValidator(_plain)
]
# It goes into a DICOM header, where a value has 64 characters and a backslash starts another.
Line = Annotated[
    str,
    StringConstraints(max_length=64, pattern=r"^[^\x00-\x1f\x7f\\]*$"),
    AfterValidator(str.strip),
]
# A line that is not blank.
Name = Annotated[
    str,
    StringConstraints(
        max_length=64, pattern=r"^[^\x00-\x1f\x7f\\]*[^\x00-\x20\x7f\\][^\x00-\x1f\x7f\\]*$"
    ),
    AfterValidator(str.strip),
]
# What is only looked up, such as the name of a section.
Key = Annotated[str, StringConstraints(max_length=500)]


class Typed(BaseModel):
    """A request's body, which may have no unknown field and no value of another type."""

    model_config = ConfigDict(extra="forbid", strict=True)
