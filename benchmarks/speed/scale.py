"""Ten and a hundred times the usual size, with generated features. Each size runs by itself."""

import json
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from timing import seconds

SIZES, WIDTH, PATCHES, DRAFTS = (1_500, 15_000, 150_000), 512, (16, 64), 200


def scale(given):
    print("\n| studies | labelling, s | heads, s | a draft, ms | peak, GB |\n" + "| --- " * 5 + "|")
    for size in SIZES:
        figures = json.loads(
            subprocess.check_output([sys.executable, __file__, given.archive, str(size)])
        )
        print(
            f"| {size:,} | " + " | ".join(f"{figure:.3g}" for figure in figures) + " |", flush=True
        )


def _reports(archive, size, random):
    """One section's real sentences in new orders and pairings, each with its own measurements."""
    from foreread.archive.read import read_archive
    from foreread.study import Study

    lines = [study.report.splitlines()[0] for study in read_archive(archive, images=False).studies]
    heading = statistics.mode(line[:2] for line in lines)
    parts = [line.replace(". ", "。").split("。") for line in lines if line.startswith(heading)]
    for n, (a, b, c) in enumerate(random.integers(len(parts), size=(size, 3))):
        text = "。".join([*parts[a][:1], *parts[b][1:2], *parts[c][2:]])
        yield Study(
            f"s{n}", report=text.replace("_2DS_", f"{n % 97}×{n % 89}mm"), patient_id=f"p{n}"
        )


def _measure(archive, size):
    from foreread.evidence import Evidence, Told
    from foreread.model.cases import Case
    from foreread.model.decider import Decider
    from foreread.model.plan import Plan
    from foreread.runtime.parallel import one_thread
    from foreread.training.labels import label_studies
    from foreread.training.sections import SectionImages, train_section, truth_of
    from foreread.vision.heads.attention_training import PatchBags
    from foreread.writing.section import SectionWriter

    random, plan, made = np.random.default_rng(0), Plan(), []
    studies = list(_reports(archive, size, random))
    labelling_seconds = seconds(lambda: made.append(label_studies(studies, (), plan)))
    [labelling] = made
    [section], taxonomy = labelling.layout.sections, labelling.taxonomy
    cases = [
        Case(
            n,
            key,
            report.sections[section.name],
            report.impression,
            labelling.labels[key][section.name],
            np.array([n]),
        )
        for n, (key, report) in enumerate(labelling.reports.items())
    ]
    truth = truth_of(section.name, cases, taxonomy).astype(np.float32)
    pooled = truth @ random.standard_normal((truth.shape[1], WIDTH), np.float32) / 8
    pooled += random.standard_normal(pooled.shape, np.float32)
    patches = random.integers(-32, 32, (1000, 1, *PATCHES), np.int8)
    bags = PatchBags([[(n, 0)] for n in range(size)], lambda n: patches[n % 1000])
    images = SectionImages(pooled[:, None], bags, np.arange(size) % plan.folds, np.ones(size, bool))
    heads_seconds = seconds(
        lambda: made.append(train_section(section.name, cases, images, "", taxonomy, plan))
    )
    model = made[-1][0]
    decider = Decider(taxonomy, section.name, model.truth)
    writer = SectionWriter(section, model.phrasebook, model.cases, taxonomy)

    def draft(n):
        vector = pooled[n, None] + random.standard_normal(WIDTH, np.float32) / 2
        sums = model.classifier.attention.sums(patches[n], 0)
        [row] = model.classifier.probabilities(model.fusion(vector[None]), sums[None])
        chances = model.columns.by_label(row)
        verdict = decider.verdict(chances, float(model.columns.abnormal(row)), Told())
        suggestions = decider.suggestions(chances, verdict)
        evidence = Evidence(verdict, chances, suggestions, model.neighbours(vector))
        writer.finish(writer.compose(evidence), evidence, ())

    with one_thread():
        each = statistics.median(seconds(partial(draft, n)) for n in range(DRAFTS))
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    return labelling_seconds, heads_seconds, 1000 * each, peak


if __name__ == "__main__":
    print(json.dumps(_measure(Path(sys.argv[1]), int(sys.argv[2]))))
