"""From what a study's images show to its draft."""

from collections.abc import Sequence
from dataclasses import replace

from foreread.draft import Draft, DraftSection, Status, not_assessed
from foreread.drafting.assess import Assessment, assess
from foreread.drafting.corrections import Corrections
from foreread.drafting.observe import Observation
from foreread.language.layout.sections import Section
from foreread.language.reports import read_report, report_text
from foreread.llm.messages import Reply
from foreread.model.state import ModelState, ReportModel
from foreread.runtime.parallel import one_thread
from foreread.study import Study
from foreread.vision.heads.columns import LabelColumns
from foreread.writing.composer.composer import Composer
from foreread.writing.impression import write_impression
from foreread.writing.lm.adoption import fault
from foreread.writing.lm.prompt import PromptSection, StudyPrompt, Writer
from foreread.writing.section import SectionWriter
from foreread.writing.verifier import Verified

_NONE = Corrections()
# Similar cases whose text a language model is likely to repeat. They change only its speed.
_GUESSED_CASES = 8


class Drafter:
    """The one path from a study's observed images to its draft.

    The composer always writes each section. With a language model as `writer`, that text is a guess
    that speeds up its decoding, and the stand-in if it fails.
    """

    def __init__(
        self,
        state: ModelState,
        writing: ReportModel,
        writer: Writer | None = None,
        sensitivity: float | None = None,
    ) -> None:
        self._state, self._writing, self._writer = state, writing, writer
        self._sensitivity, taxonomy = sensitivity, writing.taxonomy
        self._sections = {
            s.name: SectionWriter(
                s,
                Composer(
                    model.wording,
                    model.cases,
                    LabelColumns.labelled(model.truth),
                    model.rarity,
                    taxonomy,
                    s.name,
                ),
                taxonomy,
            )
            for s in writing.layout.sections
            if (model := writing.sections.get(s.name))
        }

    def draft(
        self, study: Study, observation: Observation, corrections: Corrections = _NONE
    ) -> Draft:
        with one_thread():
            assessed = self.assess(study, observation, corrections)
            composed = self.compose(assessed)
        reply = self.write(observation, assessed, composed) if assessed else None
        return self._finish(study, observation, assessed, composed, reply)

    def write(
        self,
        observation: Observation,
        assessed: Sequence[Assessment],
        composed: dict[str, Verified],
    ) -> Reply | None:
        """The language model's report, if the model writes with one."""
        return self._writer.write(self.prompt(assessed, composed)) if self._writer else None

    def assess(
        self, study: Study, observation: Observation, corrections: Corrections = _NONE
    ) -> list[Assessment]:
        point = {"sensitivity": corrections.sensitivity or self._sensitivity}
        return assess(
            study, observation, self._state, self._writing, corrections.model_copy(update=point)
        )

    def compose(self, assessed: Sequence[Assessment]) -> dict[str, Verified]:
        return {
            a.section.name: self._sections[a.section.name].compose(a.evidence) for a in assessed
        }

    def prompt(self, assessed: Sequence[Assessment], composed: dict[str, Verified]) -> StudyPrompt:
        routed = self.near([a for a in assessed if a.evidence.routed], 0)
        parts = (
            PromptSection(
                a.section.name, a.images, tuple(a.evidence.stated), routed.get(a.section.name, "")
            )
            for a in assessed
        )
        guesses = [
            self.texts(composed),
            *(self.near(assessed, rank) for rank in range(_GUESSED_CASES)),
        ]
        prompt = StudyPrompt.of(parts, self._writing.layout, self._writing.taxonomy)
        return replace(prompt, guesses=tuple(map(self.report, guesses)))

    def texts(self, composed: dict[str, Verified]) -> dict[str, str]:
        return {name: self._sections[name].text(verified) for name, verified in composed.items()}

    def report(self, sections: dict[str, str]) -> str:
        return report_text(sections, self._writing.layout)

    def _finish(
        self,
        study: Study,
        observation: Observation,
        assessed: Sequence[Assessment],
        composed: dict[str, Verified],
        reply: Reply | None,
    ) -> Draft:
        warnings = _warnings(study, observation, assessed)
        if not assessed:
            status: Status = (
                "refused" if observation.images or observation.set_aside else "unreadable"
            )
            return Draft(study.id, status, tuple(warnings))
        texts = composed | (self._revised(reply, assessed, warnings) if reply else {})
        written = {
            a.section.name: self._sections[a.section.name].finish(
                texts[a.section.name], a.evidence, tuple(file.name for file in a.images)
            )
            for a in assessed
        }
        layout = self._writing.layout
        sections = [
            written.get(section.name) or _not_assessed(section) for section in layout.sections
        ]
        if layout.impression:
            taxonomy, all_clear = self._writing.taxonomy, self._writing.all_clear
            sections.append(write_impression(layout.impression, sections, taxonomy, all_clear))
        return Draft(study.id, "drafted", tuple(warnings), tuple(sections))

    def _revised(
        self, reply: Reply, assessed: Sequence[Assessment], warnings: list[str]
    ) -> dict[str, Verified]:
        """A writer's text for an organ with no images is dropped, and so is its impression."""
        if why := fault(reply):
            warnings.append(f"The writer's answer {why}, so the composer wrote this draft.")
            return {}
        rules, revised = self._writing.taxonomy.rules, {}
        report = read_report(reply.text, self._writing.layout, rules)
        for name, evidence in ((a.section.name, a.evidence) for a in assessed):
            text = report.sections.get(name)
            if text and (verified := self._sections[name].revise(text, evidence)):
                revised[name] = verified
            else:
                warnings.append(
                    f"The writer gave nothing usable for {name or 'the report'}, so the composer "
                    "wrote it."
                )
        return revised

    def near(self, assessed: Sequence[Assessment], rank: int) -> dict[str, str]:
        """The text of each section's nearest case, at rank 0, or of a farther one."""
        return {
            a.section.name: self._writing.sections[a.section.name].wording.text(neighbour.row)
            for a in assessed
            for neighbour in a.evidence.neighbours[rank : rank + 1]
        }


def _not_assessed(section: Section) -> DraftSection:
    text = not_assessed("" if section.heading else section.name)
    return DraftSection(section.heading, "not_assessed", name=section.name, text=text)


def _warnings(study: Study, observation: Observation, assessed: Sequence[Assessment]) -> list[str]:
    used = {file for assessment in assessed for file in assessment.images}
    warnings = [*study.problems, *observation.damaged, *observation.set_aside]
    warnings += [
        f"{observed.image.file.name} looks different from most of the archive, as if from "
        "another site."
        for observed in observation.images
        if observed.unusual
    ]
    if study.skipped:
        warnings.append(f"Files that are not images were skipped: {study.skipped}.")
    warnings += [
        f"{observed.image.file.name} was set aside: the model writes no section for its organ."
        for observed in observation.images
        if observed.image.file not in used
    ]
    return warnings if observation.images else [*warnings, "There is no usable image."]
