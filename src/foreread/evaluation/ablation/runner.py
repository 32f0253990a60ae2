"""Write the test split's reports under one row's settings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from foreread.archive.read import Archive
from foreread.drafting.assess import Assessment
from foreread.drafting.corrections import Corrections
from foreread.drafting.drafter import Composed, Drafter
from foreread.drafting.model import Model
from foreread.drafting.observe import Observation
from foreread.errors import ArchiveError
from foreread.evaluation.ablation.rows import Row
from foreread.evaluation.ablation.whole_reports import WholeReports
from foreread.evaluation.scoring import best_f1_labels
from foreread.evaluation.test_set import RECALL_AT, Retrieved, TestSet
from foreread.language.reports import Labels
from foreread.llm.client import Llm
from foreread.llm.messages import Reply
from foreread.model.folder import ModelContents
from foreread.model.plan import Plan
from foreread.model.state import ReportModel
from foreread.runtime.progress import Progress
from foreread.study import Floats, Study
from foreread.training.pipeline import Training
from foreread.training.writer import tune_writer, writer_examples


class WrittenReport(NamedTuple):
    """One study's text as the papers would write it, and after foreread's verifier.

    `before` is from the labels that give the best F1. `after` states only the likely ones.
    """

    before: str
    after: str
    retrieved: Retrieved
    routed: tuple[int, int]  # sections that were, of those assessed


class AblationRunner:
    """Trains what an ablation row needs, and writes the test studies' reports with it.

    Rows that differ only in their writer or their routing share their heads.
    """

    def __init__(
        self, training: Training, archive: Archive, llm: Llm | None, progress: Progress
    ) -> None:
        if training.labelling is None:
            raise ArchiveError("The ablations need an archive with reports.")
        self._training, self._labelling, self._archive = training, training.labelling, archive
        self._llm, self._progress = llm, progress
        self._heads: dict[Plan, tuple[ModelContents, Floats, TestSet]] = {}

    def tests(self, plan: Plan) -> TestSet:
        return self._fitted(plan)[2]

    def write(self, row: Row, plan: Plan) -> list[WrittenReport]:
        contents, vectors, tests = self._fitted(plan)
        contents = contents._replace(state=contents.state.model_copy(update={"plan": plan}))
        training_set, whole = self._training.training_set, None
        if row.scope != "organ":
            whole = WholeReports(training_set, vectors, self._labelling, row.scope, plan)
        if plan.writer.kind == "multimodal" and not row.zero_shot:
            examples = writer_examples(training_set, self._labelling, Model(contents).writing, plan)
            if whole:
                for study, (prompt, report) in examples.items():
                    similar = whole.text(whole.for_training(study)[0])
                    examples[study] = replace(prompt, retrieved=similar), report
            # Rows whose prompts come out the same share one writer.
            folder = tune_writer(list(examples.values()), training_set, plan, self._progress)
            contents = contents._replace(writer=folder)
        model = Model(contents, "server" if row.zero_shot else None, self._llm)
        drafter = _RowDrafter(model, whole)
        pairs = self._progress(
            zip(tests.observed, tests.truth, strict=True), "Writing", len(tests.observed)
        )
        return [drafter.report_on(*pair, true if row.true_labels else None) for pair, true in pairs]

    def _fitted(self, plan: Plan) -> tuple[ModelContents, Floats, TestSet]:
        usual = Plan()
        routing = usual.routing.model_copy(update={"neighbours": plan.routing.neighbours})
        key = plan.model_copy(update={"writer": usual.writer, "routing": routing})
        if key not in self._heads:
            contents, tuned = self._training.heads(key)
            tests = TestSet(Model(contents), self._archive, self._progress)
            self._heads[key] = contents, tuned.vectors, tests
        return self._heads[key]


def _stating(labels: Labels, writing: ReportModel) -> Corrections:
    return Corrections(
        switched={
            name: dict.fromkeys(section.labels, False)
            | {label: True for label in section.labels if label in labels.get(name, ())}
            for name, section in writing.sections.items()
        }
    )


class _RowDrafter(Drafter):
    """The model's own drafter, with a row's changes to what its writer is shown.

    `whole` retrieves whole reports in place of sections.
    """

    def __init__(self, model: Model, whole: WholeReports | None) -> None:
        super().__init__(model.state, model.writing, model.writer)
        self._shown, self._whole = model.state.plan.writer.prompt, whole
        self._reply: Reply | None = None
        self._retrieved: Retrieved = {}
        self._asks_writer = False  # otherwise `write` repeats the last reply

    def report_on(
        self, study: Study, observation: Observation, true: Labels | None
    ) -> WrittenReport:
        """With `true` labels, the writer and the verifier are both given those."""
        self._reply, self._retrieved, self._asks_writer = None, {}, False
        held_to = Corrections() if true is None else _stating(true, self._writing)
        draft = self.draft(study, observation, held_to)
        guessed = best_f1_labels(draft, self._writing, self._state.plan.calibrated)
        self._asks_writer = True
        free = self.draft(
            study, observation, _stating(guessed, self._writing) if true is None else held_to
        )
        self._asks_writer = False
        if self._reply:
            draft = self.draft(study, observation, held_to)
        assessed = [section for section in draft.sections if section.images]
        return WrittenReport(
            self._reply.text if self._reply else free.text,
            draft.text,
            self._retrieved if self._shown.retrieved else {},
            (sum(section.routed for section in assessed), len(assessed)),
        )

    def compose(self, assessed: Sequence[Assessment]) -> Composed:
        # The composer sees images only through their neighbours, and takes wording from those.
        blind = not self._shown.images or not (self._shown.labels or self._shown.retrieved)
        return super().compose(list(map(_without_neighbours, assessed)) if blind else assessed)

    def write(
        self,
        observation: Observation,
        assessed: Sequence[Assessment],
        composed: Composed,
    ) -> Reply | None:
        if not self._asks_writer:
            return self._reply
        prompt, sections = self.prompt(assessed, composed), self._writing.sections
        for name, evidence in ((a.section.name, a.evidence) for a in assessed):
            cases = evidence.neighbours[: max(RECALL_AT)]
            self._retrieved[name] = [sections[name].labels_of(near.case) for near in cases]
        if whole := self._whole:
            studies = whole.for_study(observation)
            prompt = replace(prompt, retrieved=whole.text(studies[0]))
            # A report that lacks the section is no hit, whatever the truth.
            self._retrieved = {
                name: [whole.labels(n).get(name, set(sections[name].labels)) for n in studies]
                for name in self._retrieved
            }
        if self._writer:
            self._reply = self._writer.write(prompt)
        elif whole:
            self._reply = Reply(prompt.retrieved, True)
        elif self._shown.retrieved:  # with no language model, a routed case's text is the section
            routed = self.near([a for a in assessed if a.evidence.routed], 0)
            self._reply = Reply(self.report(self.texts(composed) | routed), True)
        return self._reply


def _without_neighbours(assessment: Assessment) -> Assessment:
    return replace(assessment, evidence=replace(assessment.evidence, neighbours=()))
