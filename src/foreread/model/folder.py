"""The model folder. It holds only data: JSON, safetensors, ONNX and JPEG."""

import hashlib
import io
import json
import logging
import os
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.numpy

from foreread.archive.files import digest, list_files
from foreread.errors import ForereadError, ModelError
from foreread.language.taxonomy.findings import Taxonomy
from foreread.model.format_1 import from_format_1
from foreread.model.format_1_copies import format1_checksums
from foreread.model.plan import Plan
from foreread.model.state import ModelState
from foreread.runtime.cache import file_digest, fingerprint
from foreread.runtime.folders import FolderKind
from foreread.runtime.outputs import EDITED, UNKNOWN, refusal
from foreread.runtime.settings import yaml_text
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
_COPIES = _CARD, _PLAN, _TAXONOMY = "card.md", "plan.yaml", "taxonomy.yaml"
_WRITER = "writer"
# Any other file in the folder is the user's, and is kept when a new model replaces the old.
_OWN = (_MANIFEST, _STATE, _WEIGHTS, _TRUNK, _THUMBNAILS, _WRITER, *_COPIES)
MODEL_FOLDER = FolderKind(
    "model", (_STATE, _TRUNK), "|".join([*map(re.escape, _OWN), r"encoder-\d+\.onnx"])
)
_ADVICE = {
    _PLAN: "To train with it, pass it with --plan and no option that changes the plan.",
    _TAXONOMY: "To train with it, pass it with --taxonomy.",
}
_log = logging.getLogger("foreread")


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


def check_writable(path: Path, plan: Plan, taxonomy: Taxonomy | None, overwrite: bool) -> None:
    """Raise now, and not after training, if a model of these settings cannot be saved at `path`."""
    MODEL_FOLDER.check(path, overwrite=True)  # an earlier model is judged a file at a time
    _check_edits(path, plan, taxonomy, overwrite)


def _check_edits(path: Path, plan: Plan, taxonomy: Taxonomy | None, overwrite: bool) -> list[str]:
    """Raise if an edit would be lost. Gives the edited copies that hold these very settings."""
    changed, given = _changed(path), {_PLAN: plan, _TAXONOMY: taxonomy}
    kept = [name for name in changed if (own := given.get(name)) and own.is_held_by(path / name)]
    for name, reason in changed.items():
        if name not in kept and not overwrite:
            raise refusal(path / name, reason, _ADVICE.get(name, ""))
    return kept


def write(path: Path, model: ModelContents, overwrite: bool = False) -> None:
    state = model.state
    taxonomy = state.writing.taxonomy if state.writing else None
    _write(path, model, lambda: _check_edits(path, state.plan, taxonomy, overwrite))


def rewrite(path: Path, model: ModelContents) -> None:
    """Save a model over the folder that it was read from. Whatever the user edited there stays."""
    _write(path, model, lambda: list(_changed(path)))


def _write(path: Path, model: ModelContents, names_to_keep: Callable[[], list[str]]) -> None:
    """`names_to_keep` is asked once no other process can change the folder."""
    state = model.state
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
    texts = {
        _CARD: state.card.markdown(state.plan.trunk),
        _PLAN: yaml_text(
            state.plan.model_dump(mode="json"), "Edit this, and pass it to `foreread train --plan`."
        ),
        **({_TAXONOMY: state.writing.taxonomy.to_yaml()} if state.writing else {}),
    }
    try:
        with MODEL_FOLDER.replacing(path, overwrite=True) as fresh:
            kept = names_to_keep()
            # A kept copy gets no checksum, so it still counts as edited the next time.
            copies = {name: text.encode() for name, text in texts.items() if name not in kept}
            manifest = {
                "foreread": version("foreread"),
                "format": FORMAT,
                "sha256": sums,
                "copies": {name: hashlib.sha256(data).hexdigest() for name, data in copies.items()},
            }
            contents |= copies | {_MANIFEST: json.dumps(manifest, indent=2).encode()}
            for name, data in contents.items():
                (fresh / name).write_bytes(data)
            if model.writer:
                shutil.copytree(model.writer, fresh / _WRITER)
            for name in kept:
                _copy(path / name, fresh / name)
            for written in (entry for entry in fresh.rglob("*") if not entry.is_symlink()):
                written.chmod(0o700 if written.is_dir() else 0o600)
                if written.is_file():
                    with written.open("ab") as file:
                        os.fsync(file.fileno())
    except OSError as error:
        raise ModelError(f"Cannot write the model to {path}: {error.strerror}.") from error


def _copy(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)


def _changed(path: Path) -> dict[str, str]:
    """Each name of a model's that is taken by something other than what was saved, with why."""
    saved, changed = _saved_checksums(path), {}
    tuned = sorted(file.name for file in path.glob(_tuned("*")) if MODEL_FOLDER.owns(file.name))
    for name in (*_OWN, *tuned):
        entry = path / name
        if os.path.lexists(entry) and not (saved and name == _MANIFEST):
            then = {file: saved[file] for file in saved if file.partition("/")[0] == name}
            # A link in place of a copy is the user's own arrangement, whatever it leads to.
            if (name in _COPIES and entry.is_symlink()) or not then or _checksums(entry) != then:
                changed[name] = EDITED if then or (saved and name in _COPIES) else UNKNOWN
    return changed


def _checksums(entry: Path) -> dict[str, str]:
    if entry.is_dir():
        return _writer_sums(entry)
    return {entry.name: file_digest(entry)} if entry.is_file() else {}


def _saved_checksums(path: Path) -> dict[str, str]:
    """Of each file as it was saved. A damaged folder gives as many as can still be had."""
    saved: dict[str, str] = {}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        manifest = json.loads((path / _MANIFEST).read_bytes())
        saved |= manifest["sha256"] | manifest.get("copies", {})
        if manifest["format"] == 1:
            saved |= format1_checksums(json.loads((path / _STATE).read_bytes()))
    return saved


def _tuned(number: object) -> str:
    return f"encoder-{number}.onnx"


def _writer_sums(folder: Path) -> dict[str, str]:
    return {f"{_WRITER}/{file.name}": digest(file) for file in list_files(folder)}


def read(path: Path, open_trunk: Callable[[bytes], Trunk] = Trunk) -> ModelContents:
    try:
        MODEL_FOLDER.tidy(path)
    except OSError as error:  # a model on a read-only disk still drafts
        _log.warning("What a stopped save left beside %s cannot be removed: %s", path, error)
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
        values = from_format_1(values, arrays) if manifest["format"] == 1 else values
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
            "from a copy, or train again with --overwrite."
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
