"""Values that go into a model folder: JSON for their structure, safetensors for their arrays."""

from typing import Annotated, Any

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

from foreread.study import Flags, Floats


def _fetch(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, np.ndarray):
        return value
    if not isinstance(value, str) or value not in (info.context or {}):
        raise ValueError(f"there is no array {value!r}")
    return (info.context or {})[value]


def _put(value: Any, info: SerializationInfo) -> str:
    arrays: Any = info.context
    name = str(len(arrays))
    arrays[name] = np.ascontiguousarray(value)
    return name


StoredFloats = Annotated[Floats, PlainValidator(_fetch), PlainSerializer(_put)]
StoredFlags = Annotated[Flags, PlainValidator(_fetch), PlainSerializer(_put)]


class Stored(BaseModel):
    """A frozen value that is saved in a model folder, so its fields' names are part of the format.

    Dump and validate with `context=arrays`, the dict that holds the arrays by name.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
