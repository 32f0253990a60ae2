"""The long jobs, each as a whole process."""

import os
import shutil

import baselines
from inputs import folders, paths, write_archive
from timing import BASELINES, command, compare, python, row, seconds

from foreread.archive.read import read_archive

SMALL, LARGE, SAMPLE = 40, 400, 64
COPY = "import shutil, sys; shutil.copytree(*sys.argv[1:])"


def _bare_seconds(images):
    """The bare encoder's process on all `images`, from its start-up and its rate on a sample."""
    encode, start = baselines.encoder(), seconds(lambda: python(BASELINES, "encoder"))
    encode(images[:8])
    return start + seconds(lambda: encode(images[:SAMPLE])) / len(images[:SAMPLE]) * len(images)


def training(given):
    studies = read_archive(given.archive).studies
    fewer = write_archive([s for n, s in enumerate(studies) if n % 21], given.work / "fewer")
    shutil.rmtree(given.work / "cache", ignore_errors=True)
    peaks, images = [], paths(study for study in fewer if study.split != "test")
    first = seconds(lambda: peaks.append(command("train", given.work / "fewer", "-o", given.model)))
    row(
        f"`train`, {len(images):,} images, empty cache, {peaks[0]:.1f} GB",
        "bare encoder, scaled",
        first,
        _bare_seconds(images),
    )
    again = seconds(lambda: command("train", given.archive, "-o", given.model))
    row("`train` again with 5% more studies", "the first `train`", again, first)


def jobs(given):
    studies = read_archive(given.archive).studies
    for kind in ("JPEG", "DICOM"):
        for size in (SMALL, LARGE):
            folder = given.work / "part"
            written = write_archive(studies[:size], folder, kind == "DICOM")
            compare(
                f"`check`, {size} {kind} studies",
                "hashing and decoding each image",
                lambda folder=folder: command("check", folder),
                lambda written=written: python(BASELINES, "decoder", *paths(written)),
                1,
            )
    for size in (SMALL, len(studies)):
        _label(given.work, studies[:size])
    for kind in ("JPEG", "DICOM"):
        _small(given, kind, studies)
    _export(given, studies[:LARGE])


def _label(work, studies):
    write_archive(studies, work / "part")
    shutil.rmtree(work / "labels", ignore_errors=True)
    compare(
        f"`label`, {len(studies):,} reports",
        "counting their n-grams",
        lambda: command("label", work / "part", "-o", work / "labels"),
        lambda: python(BASELINES, "counter", work / "part" / "reports.csv"),
        1,
    )


def _small(given, kind, studies):
    """The cache has the trunk and no image."""
    kept, cache, folder = (
        os.environ["FOREREAD_CACHE"],
        given.work / "bare-cache",
        given.work / "part",
    )
    shutil.rmtree(cache, ignore_errors=True)
    shutil.copytree(kept, cache, ignore=shutil.ignore_patterns("*.sqlite*", "tuning"))
    os.environ["FOREREAD_CACHE"] = str(cache)
    tests = [study for study in studies if study.split == "test"][:SMALL]
    tests = write_archive(tests, folder, kind == "DICOM")
    bare = _bare_seconds(paths(tests))
    ours = seconds(
        lambda: command("evaluate", given.model, folder, "--html", given.work / "page.html")
    )
    row(f"`evaluate`, {SMALL} {kind} studies", "bare encoder, scaled", ours, bare)
    shutil.rmtree(given.work / "out", ignore_errors=True)
    form = "dicom-sr" if kind == "DICOM" else "pdf"
    ours = seconds(
        lambda: command(
            "draft", given.model, *folders(tests), "--format", form, "-o", given.work / "out"
        )
    )
    row(f"`draft --format {form}`, {SMALL} {kind} studies", "bare encoder, scaled", ours, bare)
    if kind == "DICOM":
        written = write_archive(
            [study for study in studies if study.split != "test"][:SMALL], folder, True
        )
        ours = seconds(lambda: command("train", folder, "-o", given.work / "small"))
        row(
            f"`train`, {SMALL} {kind} studies",
            "bare encoder, scaled",
            ours,
            _bare_seconds(paths(written)),
        )
    os.environ["FOREREAD_CACHE"] = kept


def _export(given, studies):
    """Of a store in which every study was signed with its true report."""
    from foreread.draft import DraftSection
    from foreread.language.rules.lexicon import lexicon
    from foreread.review.report import SectionInReview
    from foreread.review.store import files
    from foreread.review.store import studies as records
    from foreread.review.store.database import Store
    from foreread.review.store.users import User
    from foreread.review.workflow import signing
    from foreread.review.workflow.intake import take_in
    from foreread.study import File

    for size in (SMALL, len(studies)):
        for name in ("store", "exported", "copied"):
            shutil.rmtree(given.work / name, ignore_errors=True)
        store = Store(given.work / "store", create=True)
        signer = User(name="b", full_name="b", organisation="b", role="signer", admin=False)
        for study in studies[:size]:
            [number] = take_in(
                store, [File(p, f"{study.id}/{p.name}") for p in paths([study])], "b"
            ).studies
            section = DraftSection("", "normal", text=study.report)
            with store.writing() as database:
                record = records.load(database, number)
                record.due, record.report.sections = (
                    None,
                    [SectionInReview.of(section, lexicon("en"))],
                )
                record.report.organs = {
                    image.label: "" for image in files.images_of(database, number)
                }
                records.save(database, record)
            signing.sign(store, number, record.version, signer, False)
        compare(
            f"`export`, {size} signed studies",
            "copying the store",
            lambda store=store: command("export", store.folder, "-o", given.work / "exported"),
            lambda store=store: python("-c", COPY, store.folder, given.work / "copied"),
            1,
        )
