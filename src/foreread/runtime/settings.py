"""Settings that a person edits, as YAML: the plan and the taxonomy."""

from pathlib import Path
from typing import Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from foreread.errors import SettingsError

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
            return cls.model_validate(yaml.safe_load(path.read_bytes()) or {})
        except OSError as error:
            raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise SettingsError(f"{path} is not YAML in UTF-8 or UTF-16: {error}") from error
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise SettingsError(f"{path}: {'; '.join(faults)}") from error

    def write(self, path: Path, comment: str = "") -> None:
        write_yaml(path, self.model_dump(mode="json"), comment)


def write_yaml(path: Path, values: object, comment: str) -> None:
    text = yaml.safe_dump(values, allow_unicode=True, sort_keys=False, default_flow_style=None)
    path.write_text("".join(f"# {line}\n" for line in comment.splitlines()) + text, "utf-8")
