"""How steady and how quick the rules' labels are, on an archive of English reports.

    python benchmarks/labels.py ARCHIVE [--reports 20000] [--baseline SOURCE]

Prints the share of labels that stay the same when one routine line is added to every report, and
the time that `label` takes on that many reports, made by pairing the archive's own sentences anew.
SOURCE is the `src` folder of another version of foreread, which is timed in the same run.
"""

import argparse
import csv
import logging
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import foreread
from foreread.archive.read import read_archive

GIVEN, FAMILY = (
    ("Orla", "Tobias", "Priya", "Quennel"),
    ("Vexley", "Stone", "Long", "Drumwick", "Ng"),
)
LINES = (
    "VIEWS: PA and lateral",
    "Technologist: {given} {family}",
    "PATIENT HISTORY: Cough, chest pain and known emphysema.",
    "RECOMMENDATION(S): Clinical correlation.",
    "Transcribed by: kp",
    "Radiation dose: 0.{n}2 mGy",
    "录入员：张{n}",
    "Electronically signed by Dr. {given} {family} on 0{n}/12/2021",
    "{given} {family}, MD",
    "{upper}",
    "*** End of report ***",
    "Thank you for the referral.",
    "Northfield Imaging Centre",
    "A normal radiograph does not exclude malignancy.",
)


def write(folder, reports):
    with Path(folder, "reports.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("study_id", "report"), *enumerate(reports)])
    return folder


def steadiness(reports, scratch):
    before = set(foreread.label(write(scratch, reports)).rows())
    for line in LINES:
        shares = []
        for shape in ("{line}\n{report}", "{report}\n{line}"):
            changed = []
            for n, report in enumerate(reports):
                given, family = GIVEN[n % len(GIVEN)], FAMILY[n % len(FAMILY)]
                upper = f"{family}, {given}".upper()
                added = line.format(n=1 + n % 9, given=given, family=family, upper=upper)
                changed.append(shape.format(line=added, report=report))
            after = set(foreread.label(write(scratch, changed)).rows())
            shares.append(len(before & after) / len(before | after))
        print(f"{shares[0]:.3f} first, {shares[1]:.3f} last: {line}", flush=True)


def remixed(reports, count):
    """Each sentence is the archive's own, at its own place in some report."""
    chance, cut = random.Random(0), [re.split(r"(?<=[.。])(?= |\n)", text) for text in reports]
    for _ in range(count):
        first, second = chance.sample(cut, 2)
        at = chance.randint(1, max(min(len(first), len(second)) - 2, 1))
        yield "".join([*first[:at], *second[at:]])


def seconds(archive, source):
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    with tempfile.TemporaryDirectory() as output:
        start = time.perf_counter()
        call = [sys.executable, "-m", "foreread", "label", archive, "-o", output]
        subprocess.run(call, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--reports", type=int, default=20_000)
    parser.add_argument("--baseline", type=Path)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    texts = [study.report for study in read_archive(given.archive, images=False).studies]
    with tempfile.TemporaryDirectory() as folder:
        write(folder, remixed(texts, given.reports))
        sources = [None, given.baseline] if given.baseline else [None]
        runs = zip(
            *([seconds(folder, source) for source in sources] for _ in range(3)), strict=True
        )
        for name, times in zip(("label", "baseline"), runs, strict=False):
            print(
                f"{name}: {statistics.median(times):.1f} s for {given.reports:,} reports",
                flush=True,
            )
        steadiness(texts, folder)
