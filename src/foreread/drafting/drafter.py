"""From what a study's images show to its draft."""

from collections.abc import Sequence
from dataclasses import replace

from foreread.draft import CHECK, Draft, DraftSection, Statement, Status, not_assessed
from foreread.drafting.assess import Assessment, Assessor
from foreread.drafting.corrections import Corrections
from foreread.drafting.observe import Observation
from foreread.language.layout.sections import Section
from foreread.language.reports import read_report, report_text
from foreread.llm.messages import Reply
from foreread.model.state import ModelState, ReportModel
from foreread.runtime.parallel import one_thread
from foreread.study import Study
from foreread.writing.composer.joining import Piece, sentences_of
from foreread.writing.impression import write_impression
from foreread.writing.lm.prompt import PromptSection, StudyPrompt, Writer
from foreread.writing.lm.rewording import fault
from foreread.writing.section import SectionWriter

# Each section's statements, by its name.
Composed = dict[str, list[Piece]]

_NONE = Corrections()
# Similar cases whose text a language model is likely to repeat. They change only its speed.
_GUESSED_CASES = 8


class Drafter:
    """The one path from a study's observed images to its draft.

    The composer always makes each section's statements. A language model as `writer` rewords them.
    """

    def __init__(
        self,
        state: ModelState,
        writing: ReportModel,
        writer: Writer | None = None,
        sensitivity: float | None = None,
    ) -> None:
        self._state, self._writing, self._writer = state, writing, writer
        self._sensitivity, self._assessor = sensitivity, Assessor(state, writing)
        self._sections = {
            section.name: SectionWriter(section, model.phrasebook, model.cases, writing.taxonomy)
            for section in writing.layout.sections
            if (model := writing.sections.get(section.name))
        }

    def draft(
        self, study: Study, observation: Observation, corrections: Corrections = _NONE
    ) -> Draft:
        point = {"sensitivity": corrections.sensitivity or self._sensitivity}
        with one_thread():
            assessed, unplaced = self._assessor.assess(
                study, observation, corrections.model_copy(update=point)
            )
            composed = self.compose(assessed)
        warnings = self._warnings(study, observation, assessed)
        if not assessed:
            seen = observation.images or observation.set_aside
            status: Status = "refused" if seen else "unreadable"
            return Draft(study.id, status, tuple(warnings))
        imaged = [assessment for assessment in assessed if assessment.images]
        if reply := self.write(observation, imaged, composed):
            composed = composed | self._revised(reply, imaged, composed, warnings)
        sections = self._finish(assessed, composed, unplaced)
        return Draft(study.id, "drafted", tuple(warnings), tuple(sections))

    def write(
        self,
        observation: Observation,
        assessed: Sequence[Assessment],
        composed: Composed,
    ) -> Reply | None:
        """The language model's report, if the model writes with one."""
        return self._writer.write(self.prompt(assessed, composed)) if self._writer else None

    def compose(self, assessed: Sequence[Assessment]) -> Composed:
        return {
            a.section.name: self._sections[a.section.name].compose(a.evidence) for a in assessed
        }

    def prompt(self, assessed: Sequence[Assessment], composed: Composed) -> StudyPrompt:
        routed = self.near([a for a in assessed if a.evidence.routed], 0)
        parts = (
            PromptSection(
                a.section.name,
                a.images,
                tuple(a.evidence.verdict.stated),
                routed.get(a.section.name, ""),
            )
            for a in assessed
        )
        guesses = [
            self.texts(composed),
            *(self.near(assessed, rank) for rank in range(_GUESSED_CASES)),
        ]
        prompt = StudyPrompt.of(parts, self._writing.layout, self._writing.taxonomy)
        # What a clinician typed stays on this machine.
        seen = {
            name: [piece for piece in pieces if piece.statement.source != "clinician"]
            for name, pieces in composed.items()
        }
        statements = self.report(self.texts(seen))
        return replace(prompt, statements=statements, guesses=tuple(map(self.report, guesses)))

    def texts(self, composed: Composed) -> dict[str, str]:
        return {name: self._sections[name].text(pieces) for name, pieces in composed.items()}

    def report(self, sections: dict[str, str]) -> str:
        return report_text(sections, self._writing.layout)

    def _finish(
        self, assessed: Sequence[Assessment], composed: Composed, unplaced: Sequence[str]
    ) -> list[DraftSection]:
        written = {
            a.section.name: self._sections[a.section.name].finish(
                composed[a.section.name], a.evidence, tuple(file.name for file in a.images)
            )
            for a in assessed
        }
        layout, taxonomy = self._writing.layout, self._writing.taxonomy
        sections = [written.get(s.name) or _not_assessed(s) for s in layout.sections]
        kept = [Statement(f"[{words}]", "blank", None, "clinician") for words in unplaced]
        if kept:
            sections.append(
                DraftSection(
                    heading="",
                    name="Notes",
                    state="uncertain",
                    text=" ".join([CHECK, *(statement.text for statement in kept)]),
                    sentences=tuple(sentences_of(kept, taxonomy.rules)),
                    statements=tuple(kept),
                    doubts=("These notes were not understood.",),
                )
            )
        if heading := layout.impression:
            concluded = (self._sections[a.section.name].conclusions(a.evidence) for a in assessed)
            conclusions = [*(statement for own in concluded for statement in own), *kept]
            all_clear = self._writing.all_clear
            sections.append(write_impression(heading, sections, conclusions, taxonomy, all_clear))
        return sections

    def _revised(
        self, reply: Reply, assessed: Sequence[Assessment], composed: Composed, warnings: list[str]
    ) -> Composed:
        """A writer's text for an organ with no images is dropped, and so is its impression."""
        if why := fault(reply):
            warnings.append(f"The writer's answer {why}, so the composer wrote this draft.")
            return {}
        report = read_report(reply.text, self._writing.layout, self._writing.taxonomy.rules)
        revised = {}
        for name in (assessment.section.name for assessment in assessed):
            if text := report.sections.get(name):
                revised[name] = self._sections[name].revise(text, composed[name])
            else:
                warnings.append(
                    f"The writer gave nothing usable for {name or 'the report'}, so the composer "
                    "wrote it."
                )
        return revised

    def _warnings(
        self, study: Study, observation: Observation, assessed: Sequence[Assessment]
    ) -> list[str]:
        models = ((a.section.name, self._writing.sections[a.section.name]) for a in assessed)
        return _about_images(study, observation, assessed) + [
            f"The archive has no normal case of {name or 'this examination'}, so the model cannot "
            "tell that one is normal."
            for name, model in models
            if model.abnormal_cases == len(model.cases)
        ]

    def near(self, assessed: Sequence[Assessment], rank: int) -> dict[str, str]:
        """The text of each section's nearest case, at rank 0, or of a farther one."""
        return {
            a.section.name: self._writing.sections[a.section.name].texts[neighbour.row]
            for a in assessed
            for neighbour in a.evidence.neighbours[rank : rank + 1]
        }


def _not_assessed(section: Section) -> DraftSection:
    text = not_assessed("" if section.heading else section.name)
    return DraftSection(section.heading, "not_assessed", name=section.name, text=text)


def _about_images(
    study: Study, observation: Observation, assessed: Sequence[Assessment]
) -> list[str]:
    used = {file for assessment in assessed for file in assessment.images}
    warnings = [*study.problems, *observation.damaged, *observation.set_aside]
    warnings += [
        f"{observed.image.file.name} looks different from most of the archive. It may be from "
        "another site, or part of the picture may be cut off."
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
