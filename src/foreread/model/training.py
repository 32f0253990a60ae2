"""Train a model from an archive."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from foreread.archive.pixels import decode
from foreread.archive.problems import Problem
from foreread.archive.reading import Archive
from foreread.archive.splits import training_studies
from foreread.archive.thumbnails import thumbnail
from foreread.language.clauses import sentences
from foreread.language.labelling import Labeller
from foreread.language.taxonomy import Taxonomy
from foreread.model.card import Card
from foreread.model.cases import case_key
from foreread.model.heads import Heads
from foreread.model.labelling import Labelling, label_studies
from foreread.model.looking import check_enough, file_digests, look
from foreread.model.model import Model
from foreread.model.plan import Plan
from foreread.model.state import State
from foreread.parallel import in_order
from foreread.progress import Progress, step
from foreread.study import Study
from foreread.vision.cache import cached_trunk

_UNNAMED_SHOWN = 20


def train_model(
    archive: Archive,
    plan: Plan,
    taxonomy: Taxonomy | None,
    progress: Progress,
    report: Callable[[Sequence[Problem]], None],
) -> Model:
    """`report` hears of everything that is left out, as soon as it is known."""
    digests = file_digests(archive.studies, progress)
    studies, leaks = training_studies(archive.studies, digests)
    problems = [*archive.problems, *leaks]
    check_enough(studies, problems)
    labelling = None
    if any(study.report for study in studies):
        mine = partial(label_studies, studies, archive.organs, plan, taxonomy)
        labelling = step(progress, "Mining the reports", mine)
        problems += labelling.problems
        studies = [study for study in studies if study.id in labelling.reports]
    report(problems)
    trunk = step(
        progress,
        "Preparing the trunk",
        partial(cached_trunk, plan.trunk, plan.image_size, plan.depths),
    )
    examples = [
        Study(f"\0{image.file.name}", (image,), patient_id=f"\0{image.file.name}")
        for image in archive.examples
    ]
    unusable: list[Problem] = []
    looked = look([*studies, *examples], digests, trunk, plan, progress, unusable)
    report(unusable)
    keys = [
        case_key(study, [digests[image.file] for image in study.images]) for study in looked.studies
    ]
    heads = Heads(looked, keys, plan, progress)
    if not labelling:
        heads.routers_alone()
    writing = heads.writing(labelling) if labelling else None
    real = [
        (key, study) for key, study in zip(keys, looked.studies, strict=True) if study.id[0] != "\0"
    ]
    routers = {"organ": heads.organs.accuracy, "modality": heads.modalities.accuracy}
    state = State(
        plan=plan,
        card=Card(
            studies=len(real),
            patients=len({study.patient_id for _, study in real}),
            images=len(looked.vectors),
            routers={name: accuracy for name, accuracy in routers.items() if accuracy is not None},
            sections=heads.figures,
            unnamed={name: _unnamed(labelling, name, plan) for name in heads.figures if labelling},
            notes=tuple(map(str, heads.notes)),
        ),
        cases={key: study.id for key, study in real},
        most_images=max(len(study.images) for study in looked.studies),
        projection=looked.projection,
        familiarity=looked.familiarity,
        organ_router=heads.organs.router,
        modality_router=heads.modalities.router,
        writing=writing,
    )
    report(heads.notes)
    small = in_order(lambda file: thumbnail(decode(file)[0]), heads.shown.values())
    pictures = progress(small, "Making thumbnails", len(heads.shown))
    return Model(
        state, trunk, {name: picture for picture, name in zip(pictures, heads.shown, strict=True)}
    )


def _unnamed(labelling: Labelling, section: str, plan: Plan) -> tuple[str, ...]:
    """Clauses that no label covers and that several patients share, the commonest first."""
    labeller = Labeller(labelling.taxonomy, section)
    used = {
        (report.patient_id, reading.clause.text)
        for report in labelling.reports.values()
        for sentence in sentences(report.sections.get(section, ""), labeller.lexicon)
        for reading in labeller.read(sentence)
        if reading.other and "[" not in reading.clause.text
    }
    ranked = sorted(Counter(text for _, text in used).items(), key=lambda item: (-item[1], item[0]))
    return tuple(text for text, patients in ranked[:_UNNAMED_SHOWN] if patients >= plan.min_shared)
