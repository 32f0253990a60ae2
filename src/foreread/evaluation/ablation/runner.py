"""Write the test split's reports under one row's settings."""

from dataclasses import replace
from typing import NamedTuple

from foreread.archive.read import Archive
from foreread.drafting.assess import Assessment
from foreread.drafting.corrections import Corrections
from foreread.drafting.model import Model
from foreread.drafting.observe import Observation
from foreread.errors import ArchiveError
from foreread.evaluation.ablation.rows import Row
from foreread.evaluation.ablation.whole_reports import WholeReports
from foreread.evaluation.test_set import Retrieved, TestSet
from foreread.language.reports import Labels
from foreread.llm.client import Llm
from foreread.llm.messages import Reply
from foreread.model.folder import ModelContents
from foreread.model.plan import Plan
from foreread.runtime.parallel import one_thread
from foreread.runtime.progress import Progress
from foreread.study import Floats, Study
from foreread.training.pipeline import Training
from foreread.training.writer import tune_writer, writer_examples


class WrittenReport(NamedTuple):
    """One study's text as its writer gave it, and after the verifier."""

    before: str
    after: str
    retrieved: Retrieved
    routed: tuple[int, int]  # sections that were, of those assessed


class AblationRunner:
    """Rows that differ only in their writer or their routing share their heads."""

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
        found, whole = self._training.sorted, None
        if row.scope != "organ":
            whole = WholeReports(found, vectors, self._labelling, row.scope, plan)
        if plan.writer.kind == "multimodal" and not row.zero_shot:
            taught = writer_examples(found, self._labelling, Model(contents).writing, plan)
            if whole:
                for study, (briefing, report) in taught.items():
                    similar = whole.text(whole.for_training(study)[0])
                    taught[study] = replace(briefing, retrieved=similar), report
            # Rows whose prompts come out the same share one writer.
            folder = tune_writer(list(taught.values()), found, plan, self._progress)
            contents = contents._replace(writer=folder)
        model = Model(contents, "server" if row.zero_shot else None, self._llm)
        pairs = self._progress(
            zip(tests.seen, tests.truth, strict=True), "Writing", len(tests.seen)
        )
        return [
            _write(model, *seen, whole, _oracle(model, true) if row.true_labels else Corrections())
            for seen, true in pairs
        ]

    def _fitted(self, plan: Plan) -> tuple[ModelContents, Floats, TestSet]:
        usual = Plan()
        routing = usual.routing.model_copy(update={"neighbours": plan.routing.neighbours})
        key = plan.model_copy(update={"writer": usual.writer, "routing": routing})
        if key not in self._heads:
            contents, tuned = self._training.heads(key)
            tests = TestSet(Model(contents), self._archive, self._progress)
            self._heads[key] = contents, tuned.vectors, tests
        return self._heads[key]


def _oracle(model: Model, true: Labels) -> Corrections:
    return Corrections(
        switched={
            name: dict.fromkeys(section.labels, False)
            | {label: True for label in section.labels if label in true.get(name, ())}
            for name, section in model.writing.sections.items()
        }
    )


def _write(
    model: Model,
    study: Study,
    seen: Observation,
    whole: WholeReports | None,
    corrections: Corrections,
) -> WrittenReport:
    drafter, shown, sections = model.drafter, model.state.plan.writer.prompt, model.writing.sections
    with one_thread():
        assessed = drafter.assess(study, seen, corrections)
        if not assessed:
            return WrittenReport("", "", {}, (0, 0))
        # The composer sees images only through their neighbours, and takes wording from those.
        blind = not shown.images or not (shown.labels or shown.retrieved)
        composed = drafter.compose(list(map(_without_neighbours, assessed)) if blind else assessed)
        briefing = drafter.brief(assessed, composed)
        retrieved = {
            a.section.name: [
                sections[a.section.name].labels_of(n.case) for n in a.evidence.neighbours[:5]
            ]
            for a in assessed
        }
        if whole:
            near = whole.for_study(seen)
            briefing = replace(briefing, retrieved=whole.text(near[0]))
            # A report that lacks the section is no hit, whatever the truth.
            retrieved = {
                name: [whole.labels(n).get(name, set(sections[name].labels)) for n in near]
                for name in retrieved
            }
    routed = [a for a in assessed if a.evidence.routed]
    if model.writer:
        reply = model.writer.write(briefing)
    elif whole:
        reply = Reply(briefing.retrieved, True)
    elif shown.retrieved:  # with no language model, a routed case's text is the section
        reply = Reply(drafter.report(drafter.texts(composed) | drafter.near(routed, 0)), True)
    else:
        reply = None
    draft = drafter.finish(study, seen, assessed, composed, reply)
    before = reply.text if reply else draft.text
    return WrittenReport(
        before, draft.text, retrieved if shown.retrieved else {}, (len(routed), len(assessed))
    )


def _without_neighbours(assessment: Assessment) -> Assessment:
    return replace(assessment, evidence=replace(assessment.evidence, neighbours=()))
