"""Time every interface and long job beside its baseline, in one run.

    python benchmarks/speed ARCHIVE [--work DIR] [--writer MODEL] [PART...]

ARCHIVE needs a test split, and a folder of pictures for each study. The parts are training,
drafting, jobs, tuning, scale and writer; the last needs a model with a multimodal writer. DIR keeps
the trained model and its cache, so that later parts can be run by themselves.
"""

import argparse
import os
import tempfile
from pathlib import Path

import drafting
import jobs
import scale
import tuning

PARTS = {
    "training": jobs.training,
    "drafting": drafting.drafting,
    "jobs": jobs.jobs,
    "tuning": tuning.tuning,
    "scale": scale.scale,
    "writer": tuning.writer,
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("archive", type=Path)
parser.add_argument("parts", nargs="*", metavar="PART")
parser.add_argument("--work", type=Path)
parser.add_argument("--writer", type=Path)
given = parser.parse_intermixed_args()
with tempfile.TemporaryDirectory() as scratch:
    given.work = (given.work or Path(scratch)).resolve()
    given.work.mkdir(parents=True, exist_ok=True)
    given.archive, given.model = given.archive.resolve(), given.work / "model"
    os.environ["FOREREAD_CACHE"] = str(given.work / "cache")
    print("| job | baseline | foreread, s | baseline, s | times as fast |\n" + "| --- " * 5 + "|")
    for name in given.parts or [part for part in PARTS if part != "writer" or given.writer]:
        PARTS[name](given)
