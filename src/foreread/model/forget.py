"""Remove a patient from a model's corpora, and from the cache."""

import shutil
from collections.abc import Iterable
from contextlib import closing
from statistics import mode

import numpy as np

from foreread.archive.people import name_digest
from foreread.errors import ModelError
from foreread.language.reports import report_text
from foreread.llm.client import REPLIES
from foreread.model.cases import thumbnail_name
from foreread.model.folder import ModelContents
from foreread.model.section import SectionModel
from foreread.model.state import ReportModel
from foreread.runtime.cache import TUNING, KeyValueCache, cache_folder
from foreread.vision.trunk.cache import forget_images
from foreread.writing.phrasebook.book import CaseText, collect_phrasebook


def without_patient(contents: ModelContents, patient: str) -> tuple[ModelContents, int, set[str]]:
    """The model without the patient's cases, how many those were, and their images' digests.

    `patient` is an id, or a name where the archive had no ids. Fitted weights stay as they are.
    """
    state = contents.state
    ids = {patient, name_digest(patient)}
    gone = {key for key, source in state.cases.items() if source.patient_id in ids}
    digests = {digest for key in gone for digest in state.cases[key].images}
    changes = {
        "cases": {key: source for key, source in state.cases.items() if key not in gone},
        "familiarity": state.familiarity.without(digests),
        "writing": state.writing and _writing(state.writing, gone),
    }
    sections = range(len(state.writing.coverage) if state.writing else 0)
    pictures = {thumbnail_name(key, section) for key in gone for section in sections}
    thumbnails = {name: jpeg for name, jpeg in contents.thumbnails.items() if name not in pictures}
    kept = contents._replace(state=state.model_copy(update=changes), thumbnails=thumbnails)
    return kept, len(gone), digests


def clear_cache(digests: Iterable[str]) -> None:
    """Their features go. So do all replies and checkpoints: no one can be cut from those."""
    forget_images(digests)
    with closing(KeyValueCache(REPLIES)) as replies:
        replies.clear()
    shutil.rmtree(cache_folder() / TUNING, ignore_errors=True)


def _writing(writing: ReportModel, gone: set[str]) -> ReportModel:
    sections = {name: _section(writing, name, gone) for name in writing.sections}
    # Where no two reports are alike, the commonest is one patient's.
    commonest = {name: mode(section.texts) for name, section in sections.items()}
    report = report_text(commonest, writing.layout)
    return writing.model_copy(update={"sections": sections, "commonest_report": report})


def _section(writing: ReportModel, name: str, gone: set[str]) -> SectionModel:
    section = writing.sections[name]
    kept = np.flatnonzero([case not in gone for case in section.cases])
    if not len(kept):
        raise ModelError(
            "That would leave a section with no cases. Delete the model, or train again."
        )
    if len(kept) == len(section.cases):
        return section
    texts, impressions = ([own[n] for n in kept] for own in (section.texts, section.impressions))
    labels = map(section.columns.chosen, section.truth[kept])
    written = list(map(CaseText, texts, impressions, labels))
    book = collect_phrasebook(written, section.own_template, writing.taxonomy, name)
    changes = {
        "cases": tuple(section.cases[n] for n in kept),
        "truth": section.truth[kept],
        "corpus": section.corpus.only(kept),
        "texts": tuple(texts),
        "impressions": tuple(impressions),
        "phrasebook": book,
    }
    return section.model_copy(update=changes)
