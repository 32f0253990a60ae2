"""The folder that `draft -o` writes to, with a file for each study."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from foreread.cli.terminal import say
from foreread.draft import NOTICE, Draft
from foreread.errors import InTheWayError
from foreread.runtime.outputs import Output, check_outputs, write_outputs
from foreread.runtime.progress import silent
from foreread.study import Study
from foreread.training.features import file_digests

# The other formats have a new UID or time in every file, so no two are ever the same.
_REPEATABLE = ("txt", "jsonl", "html")


class DraftFolder:
    """Gives each study its file, and passes over a study whose file is in the way.

    Studies go through `admit`, and their drafts come to `write` in the same order. `passed_over`
    counts those that got no file for that reason.
    """

    def __init__(self, folder: Path, suffix: str, overwrite: bool) -> None:
        self._folder, self._suffix, self._overwrite = folder, suffix, overwrite
        self._taken = set[str]()
        self._waiting = deque[Output]()
        self.passed_over = 0
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def admit(self, studies: Iterable[Study]) -> Iterator[Study]:
        """The studies that are worth drafting."""
        for study in studies:
            # Two patients' folders can have one name, even one path. Their images differ.
            output = Output(
                self._folder / f"{self._file_name(study.id)}.{self._suffix}",
                frozenset(file_digests([study], silent).values()),
                other_sources="is the draft of other images",
                mark=NOTICE if self._suffix in _REPEATABLE else "",
            )
            try:
                if study.images:  # one without them takes no time, and its fault should be told
                    check_outputs([output], self._overwrite)
            except InTheWayError as error:
                self._pass_over(study.id, error)
            else:
                self._waiting.append(output)
                yield study

    def write(self, draft: Draft, content: bytes | None) -> None:
        """With no `content`, the study gets no file."""
        output = self._waiting.popleft()
        if draft.status != "drafted":  # word of a failure never replaces a draft
            output = replace(output, sources=frozenset(), other_sources="is an earlier draft")
        try:
            if content is not None:
                write_outputs({output: content}, self._overwrite)
        except InTheWayError as error:
            self._pass_over(draft.study_id, error)

    def _pass_over(self, study_id: str, error: InTheWayError) -> None:
        self.passed_over += 1
        say(f"{study_id} was not written: {error}")

    def _file_name(self, study_id: str) -> str:
        """An id from a DICOM header may hold anything, and two studies may share one."""
        safe = (
            re.sub(r"[^\w.-]", "_", study_id).lstrip(".").encode()[:200].decode(errors="ignore")
            or "study"
        )
        name, copies = safe, 1
        while name.casefold() in self._taken:
            copies += 1
            name = f"{safe}-{copies}"
        self._taken.add(name.casefold())
        return name
