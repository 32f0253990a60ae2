"""The model folder. It holds only data: JSON, safetensors, ONNX and JPEG."""

import hashlib
import io
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.numpy

from foreread.archive.files import digest, list_files
from foreread.errors import ForereadError, ModelError
from foreread.model.format_1 import from_format_1
from foreread.model.state import ModelState
from foreread.runtime.cache import fingerprint
from foreread.vision.trunk.session import Trunk

# Raise this when an older foreread could not read the folder, and add a folder to tests/released.
FORMAT = 2
_MANIFEST = "manifest.json"
_STATE, _WEIGHTS, _TRUNK, _THUMBNAILS = (
    "model.json",
    "weights.safetensors",
    "trunk.onnx",
    "thumbnails.zip",
)
# For people to read and edit. Loading does not look at them.
_CARD, _PLAN, _TAXONOMY = "card.md", "plan.yaml", "taxonomy.yaml"
_WRITER = "writer"
# Any other file in the folder is the user's, and is kept when a new model replaces the old.
_OWN = {_WRITER, _MANIFEST, _STATE, _WEIGHTS, _TRUNK, _THUMBNAILS, _CARD, _PLAN, _TAXONOMY}


class ModelContents(NamedTuple):
    """Everything in a model folder, opened.

    `tuned` are the tuned encoders, if any. `writer` is the folder of a multimodal writer. `id`
    tells one saved model from another.
    """

    state: ModelState
    trunk: Trunk
    tuned: tuple[Trunk, ...]
    thumbnails: Mapping[str, bytes]
    writer: Path | None
    id: str = "unsaved"


def check_writable(path: Path) -> None:
    """Raise now, and not after training, if a model cannot be saved at `path`."""
    if path.exists() and not (path.is_dir() and (_is_model(path) or not any(path.iterdir()))):
        raise ModelError(f"{path} exists and is not a model folder. Choose another path.")
    parent = next(folder for folder in path.resolve().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise ModelError(f"Cannot write the model to {path}: {parent} is not a writable folder.")


def write(path: Path, model: ModelContents) -> None:
    check_writable(path)
    path, state = path.resolve(), model.state
    arrays: dict[str, Any] = {}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as album:
        for name, picture in model.thumbnails.items():
            album.writestr(zipfile.ZipInfo(f"{name}.jpg"), picture)
    contents = {_STATE: state.model_dump_json(context=arrays).encode()}
    contents |= {
        _WEIGHTS: safetensors.numpy.save(arrays),
        _TRUNK: model.trunk.graph,
        **{_tuned(n): trunk.graph for n, trunk in enumerate(model.tuned)},
        _THUMBNAILS: packed.getvalue(),
    }
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    sums |= _writer_sums(model.writer) if model.writer else {}
    manifest = {"foreread": version("foreread"), "format": FORMAT, "sha256": sums}
    contents |= {
        _MANIFEST: json.dumps(manifest, indent=2).encode(),
        _CARD: state.card.markdown(state.plan.trunk).encode(),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as scratch:
            fresh = Path(scratch, "model")
            fresh.mkdir(0o700)
            for name, data in contents.items():
                (fresh / name).write_bytes(data)
            state.plan.write(fresh / _PLAN, "Edit a copy, and pass it to `foreread train --plan`.")
            if state.writing:
                state.writing.taxonomy.save(fresh / _TAXONOMY)
            if model.writer:
                shutil.copytree(model.writer, fresh / _WRITER)
            for written in fresh.rglob("*"):
                written.chmod(0o700 if written.is_dir() else 0o600)
                if written.is_file():
                    with written.open("ab") as file:
                        os.fsync(file.fileno())
            _swap_in(fresh, path)
    except OSError as error:
        raise ModelError(f"Cannot write the model to {path}: {error.strerror}.") from error


def _swap_in(fresh: Path, path: Path) -> None:
    """A folder cannot be renamed over another, so the earlier model steps aside for an instant."""
    previous = _previous(path)
    _recover(path)
    if path.exists():
        shutil.rmtree(previous, ignore_errors=True)
        path.rename(previous)
    try:
        fresh.rename(path)
    finally:
        _recover(path)
    if previous.exists():
        for kept in (file for file in previous.iterdir() if not _is_own(file)):
            kept.rename(path / kept.name)
        shutil.rmtree(previous)


def _is_own(file: Path) -> bool:
    return file.name in _OWN or file.match(_tuned("*"))


def _tuned(number: object) -> str:
    return f"encoder-{number}.onnx"


def _writer_sums(folder: Path) -> dict[str, str]:
    return {f"{_WRITER}/{file.name}": digest(file) for file in list_files(folder)}


def _previous(path: Path) -> Path:
    return path.with_name(f".{path.name}.previous")


def _recover(path: Path) -> None:
    if not path.exists() and _previous(path).is_dir():
        _previous(path).rename(path)


def _is_model(path: Path) -> bool:
    return (path / _STATE).exists() and (path / _TRUNK).exists()


def read(path: Path, open_trunk: Callable[[bytes], Trunk] = Trunk) -> ModelContents:
    _recover(path.resolve())
    if not (path / _MANIFEST).is_file():
        fault = (
            f"has no {_MANIFEST}, so it is not a whole model" if path.exists() else "does not exist"
        )
        raise ModelError(f"{path} {fault}. `foreread train ARCHIVE -o MODEL` makes one.")
    name = _MANIFEST
    try:
        manifest = json.loads((path / name).read_bytes())
        if manifest["format"] > FORMAT:
            raise ModelError(
                f"{path} has model format {manifest['format']}, from a newer foreread "
                f"({manifest.get('foreread')}); this one reads up to {FORMAT}. Upgrade foreread."
            )
        sums = manifest["sha256"]

        def checked(file: str) -> bytes:
            nonlocal name
            name = file
            content = (path / file).read_bytes()
            if hashlib.sha256(content).hexdigest() != sums[file]:
                raise ValueError("its checksum does not match")
            return content

        arrays = safetensors.numpy.load(checked(_WEIGHTS))
        values = json.loads(checked(_STATE))
        values = from_format_1(values) if manifest["format"] == 1 else values
        state = ModelState.model_validate(values, context=arrays)
        tuned = tuple(Trunk(checked(_tuned(n))) for n in range(len(state.tuned)))
        album, name = _Album(checked(_THUMBNAILS)), _WRITER
        written = {file: sums[file] for file in sums if file.startswith(f"{_WRITER}/")}
        if written and not ((path / name).is_dir() and _writer_sums(path / name) == written):
            raise ValueError("its checksums do not match")
        writer, trunk = path / _WRITER if written else None, open_trunk(checked(_TRUNK))
        return ModelContents(state, trunk, tuned, album, writer, fingerprint(sums)[:12])
    except ForereadError:
        raise
    except Exception as error:  # each of the formats has its own errors
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise ModelError(
            f"The model {path} is damaged: {name} cannot be read ({cause}). Restore the folder "
            "from a copy, or train again."
        ) from error


class _Album(Mapping[str, bytes]):
    """The thumbnails, unpacked one at a time."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(self._packed))

    def __getitem__(self, name: str) -> bytes:
        return self._zip.read(f"{name}.jpg")

    def __iter__(self) -> Iterator[str]:
        return (name.removesuffix(".jpg") for name in self._zip.namelist())

    def __len__(self) -> int:
        return len(self._zip.namelist())
