"""Settings that a person edits, as YAML: the plan and the taxonomy."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from foreread.errors import SettingsError
from foreread.runtime.outputs import Output, write_outputs

# Far more than any plan or taxonomy, so a wrong file is refused before it is parsed.
_MAX_BYTES = 5_000_000


class Settings(BaseModel):
    """A frozen value that refuses keys it does not know, so a typing error cannot pass unseen."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def read(cls, path: Path | str) -> Self:
        path = Path(path)
        try:
            if path.stat().st_size > _MAX_BYTES:
                raise SettingsError(f"{path} is larger than {_MAX_BYTES:,} bytes.")
            return cls._validated(yaml.safe_load(path.read_bytes()) or {}, str(path))
        except OSError as error:
            raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise SettingsError(f"{path} is not YAML in UTF-8 or UTF-16: {error}") from error

    @classmethod
    def given(cls, value: object) -> Self:
        """From what a caller may give: such a value, a mapping of its keys, or a file's path."""
        if isinstance(value, cls):
            return value
        if isinstance(value, str | PathLike):
            return cls.read(Path(value))
        name = cls.__name__
        if isinstance(value, Mapping):
            return cls._validated(dict(value), f"The {name.lower()}")
        raise SettingsError(
            f"The {name.lower()} must be a path, a mapping of its keys or a foreread.{name}, and "
            f"is of type {type(value).__name__}."
        )

    @classmethod
    def _validated(cls, values: object, origin: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise SettingsError(f"{origin}: {'; '.join(faults)}") from error

    def is_held_by(self, path: Path) -> bool:
        """Whether the file has these very values, whatever its comments, layout and format."""
        try:
            held = path.is_file() and self.read(path).model_dump(exclude={"format"})
        except SettingsError:
            return False
        return held == self.model_dump(exclude={"format"})

    def write(self, path: Path | str, comment: str = "", *, overwrite: bool = False) -> None:
        text = yaml_text(self.model_dump(mode="json"), comment)
        write_outputs({settings_output(Path(path)): text.encode()}, overwrite)


def settings_output(path: Path) -> Output:
    """A file of settings that a person chose, which none that foreread mined may replace."""
    return Output(path, frozenset({"a person's choices"}))


def yaml_text(values: object, comment: str) -> str:
    text = yaml.safe_dump(values, allow_unicode=True, sort_keys=False, default_flow_style=None)
    return "".join(f"# {line}\n" for line in comment.splitlines()) + text
